<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

use qtype_keymark\client;
use qtype_keymark\examples;
use qtype_keymark\not_marked;
use qtype_keymark\result;
use qtype_keymark\rubric;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->dirroot . '/question/type/questionbase.php');

/**
 * A free-text question. All marking and all feedback come from Keymark.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class qtype_keymark_question extends question_graded_automatically {
    /** @var string The reveal level with key terms blanked. */
    public const HINTS = 'blanks';

    /** @var string The reveal level with the model answer. Both are fetched, since review options vary with time. */
    public const FULL = 'answer';

    /** @var string[] The model answers. */
    public array $modelanswers = [];

    /** @var string The teacher's key points, as JSON. */
    public string $keypoints = '[]';

    /** @var string|null Their numbered groups, as JSON. */
    public ?string $pointgroups = null;

    /** @var int How many of the key points in no group earn full marks; 0 for all. */
    public int $needed = 0;

    /** @var bool Whether the key points must come in their order. */
    public bool $inorder = false;

    /** @var bool Whether anything short of full marks earns nothing. */
    public bool $allornothing = false;

    /** @var string|null With no key points, what each model answer was read as, in JSON. Until then Keymark reads at each call. */
    public ?string $reading = null;

    /** @var bool Whether an unsure mark waits for a teacher. */
    public bool $holdunsure = false;

    /** @var string|null The code of the language that it is marked in. With none, Keymark works it out from the text. */
    public ?string $language = null;

    /** @var Closure|null Gives an answer's fraction. The behaviour sets it while it processes a step, to keep the feedback there. */
    public ?Closure $marker = null;

    #[\Override]
    public function make_behaviour(question_attempt $qa, $preferredbehaviour) {
        return question_engine::make_behaviour('keymark', $qa, $preferredbehaviour);
    }

    #[\Override]
    public function get_expected_data() {
        return ['answer' => PARAM_RAW_TRIMMED];
    }

    #[\Override]
    public function get_correct_response() {
        return ['answer' => $this->modelanswers[0]];
    }

    #[\Override]
    public function summarise_response(array $response) {
        return $response['answer'] ?? null;
    }

    #[\Override]
    public function un_summarise_response(string $summary) {
        return $summary === '' ? [] : ['answer' => $summary];
    }

    #[\Override]
    public function is_same_response(array $prevresponse, array $newresponse) {
        return question_utils::arrays_same_at_key_missing_is_blank($prevresponse, $newresponse, 'answer');
    }

    #[\Override]
    public function is_gradable_response(array $response) {
        return ($response['answer'] ?? '') !== '';
    }

    #[\Override]
    public function is_complete_response(array $response) {
        return $this->get_validation_error($response) === '';
    }

    #[\Override]
    public function get_validation_error(array $response) {
        if (!$this->is_gradable_response($response)) {
            return get_string('pleaseanswer', 'qtype_keymark');
        }
        return self::is_too_long($response['answer']) ? get_string('maximumchars', '', rubric::MAX_CHARS) : '';
    }

    #[\Override]
    public function grade_response(array $response) {
        $fraction = $this->marker ? ($this->marker)($response['answer']) : $this->mark($response['answer'])->score;
        return [$fraction, question_state::graded_state_for_fraction($fraction)];
    }

    /**
     * Has Keymark mark an answer.
     *
     * @param string $answer
     * @param string|null $lang For the feedback, if not that of the current page.
     * @return result
     * @throws not_marked
     */
    public function mark(string $answer, ?string $lang = null): result {
        if (self::is_too_long($answer)) {
            throw new not_marked('too_long');
        }
        $request = [
            'question' => rubric::for_api($this) + ['examples' => []],
            'answer' => self::as_typed($answer),
            'reveal' => [self::HINTS, self::FULL],
            'locale' => $lang ?? current_language(),
            'show_score' => false, // Moodle shows the mark, after its penalties and if its review options allow.
        ];
        $request['question']['examples'] = examples::for_api($this->id, client::MAX_BYTES - strlen(client::encode($request)));
        $reply = client::post('grade', $request);
        if (!array_key_exists('score', $reply)) {
            throw new not_marked(not_marked::UNAVAILABLE);
        }
        if ($reply['score'] === null) {
            throw new not_marked($reply['review_reason']);
        }
        return result::from_reply($answer, $reply);
    }

    #[\Override]
    public function check_file_access($qa, $options, $component, $filearea, $args, $forcedownload) {
        if ($component === 'question' && $filearea === 'hint') {
            return $this->check_hint_file_access($qa, $options, $args);
        }
        return parent::check_file_access($qa, $options, $component, $filearea, $args, $forcedownload);
    }

    /**
     * Whether an answer is over the API's limit.
     *
     * @param string $answer
     * @return bool
     */
    public static function is_too_long(string $answer): bool {
        return core_text::strlen(self::as_typed($answer)) > rubric::MAX_CHARS;
    }

    /**
     * Undoes the browser's sending of each line break as two characters.
     *
     * @param string $answer
     * @return string
     */
    public static function as_typed(string $answer): string {
        return str_replace("\r\n", "\n", $answer);
    }
}
