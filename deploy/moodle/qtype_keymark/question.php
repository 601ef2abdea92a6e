<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\client;
use qtype_keymark\not_marked;
use qtype_keymark\result;
use qtype_keymark\rubric;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->dirroot . '/question/type/questionbase.php');

/** A free-text question. All marking and all feedback come from Keymark. */
class qtype_keymark_question extends question_graded_automatically {
    /** Reveal levels: key terms blanked, and with the model answer. Both are fetched, since review options vary with time. */
    public const HINTS = 'blanks';
    public const FULL = 'answer';

    /** @var string[] */
    public array $modelanswers = [];
    public string $keypoints = '[]';
    public int $needed = 0;
    public bool $holdunsure = false;

    /** Gives an answer's fraction. The behaviour sets it while it processes a step, to keep the feedback there. */
    public ?Closure $marker = null;

    public function make_behaviour(question_attempt $qa, $preferredbehaviour) {
        return question_engine::make_behaviour('keymark', $qa, $preferredbehaviour);
    }

    public function get_expected_data() {
        return ['answer' => PARAM_RAW_TRIMMED];
    }

    public function get_correct_response() {
        return ['answer' => $this->modelanswers[0]];
    }

    public function summarise_response(array $response) {
        return $response['answer'] ?? null;
    }

    public function un_summarise_response(string $summary) {
        return $summary === '' ? [] : ['answer' => $summary];
    }

    public function is_same_response(array $prevresponse, array $newresponse) {
        return question_utils::arrays_same_at_key_missing_is_blank($prevresponse, $newresponse, 'answer');
    }

    public function is_gradable_response(array $response) {
        return ($response['answer'] ?? '') !== '';
    }

    public function is_complete_response(array $response) {
        return $this->get_validation_error($response) === '';
    }

    public function get_validation_error(array $response) {
        if (!$this->is_gradable_response($response)) {
            return get_string('pleaseanswer', 'qtype_keymark');
        }
        return self::is_too_long($response['answer']) ? get_string('maximumchars', '', rubric::MAX_CHARS) : '';
    }

    public function grade_response(array $response) {
        $fraction = $this->marker ? ($this->marker)($response['answer']) : $this->mark($response['answer'])->score;
        return [$fraction, question_state::graded_state_for_fraction($fraction)];
    }

    /** @throws not_marked */
    public function mark(string $answer): result {
        if (self::is_too_long($answer)) {
            throw new not_marked('too_long');
        }
        $points = json_decode($this->keypoints, true);
        $reply = client::post('grade', [
            'question' => rubric::for_api($this->get_question_summary(), $this->modelanswers, $points, $this->needed),
            'answer' => self::as_typed($answer),
            'reveal' => [self::HINTS, self::FULL],
            'show_score' => false, // Moodle shows the mark, after its penalties and if its review options allow.
        ]);
        if (!array_key_exists('score', $reply)) {
            throw new not_marked(not_marked::UNAVAILABLE);
        }
        if ($reply['score'] === null) {
            throw new not_marked($reply['review_reason']);
        }
        return result::from_reply($answer, $reply);
    }

    public function check_file_access($qa, $options, $component, $filearea, $args, $forcedownload) {
        if ($component === 'question' && $filearea === 'hint') {
            return $this->check_hint_file_access($qa, $options, $args);
        }
        return parent::check_file_access($qa, $options, $component, $filearea, $args, $forcedownload);
    }

    private static function is_too_long(string $answer): bool {
        return core_text::strlen(self::as_typed($answer)) > rubric::MAX_CHARS;
    }

    /** Browsers send each line break as two characters. */
    private static function as_typed(string $answer): string {
        return str_replace("\r\n", "\n", $answer);
    }
}
