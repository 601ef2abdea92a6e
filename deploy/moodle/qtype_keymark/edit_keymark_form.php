<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\client;
use qtype_keymark\not_marked;
use qtype_keymark\rubric;

defined('MOODLE_INTERNAL') || die();

/** Edits model answers and key points. */
class qtype_keymark_edit_form extends question_edit_form {
    private const BLANK_ROWS = 2;

    public function qtype() {
        return 'keymark';
    }

    protected function definition_inner($mform) {
        $mform->addElement('header', 'answersheader', get_string('modelanswers', 'qtype_keymark'));
        $mform->setExpanded('answersheader');
        $this->repeat_elements(
            [$mform->createElement('textarea', 'answer', get_string('modelanswerno', 'qtype_keymark'), ['rows' => 3])],
            max(1, count($this->question->options->answers ?? [])),
            ['answer' => ['type' => PARAM_RAW]],
            'answercount',
            'addanswer',
            1,
            get_string('addanswer', 'qtype_keymark'),
            true,
        );

        $mform->addElement('header', 'pointsheader', get_string('keypoints', 'qtype_keymark'));
        $mform->setExpanded('pointsheader');
        $mform->addElement('static', 'pointsintro', '', get_string('keypointsintro', 'qtype_keymark'));
        $this->add_reload_button('propose');
        $this->add_key_points();
        $this->add_reload_button('addpoints');

        $choices = [0 => get_string('all')];
        foreach (range(1, rubric::MAX_POINTS) as $count) {
            $choices[$count] = get_string('any', 'qtype_keymark', $count);
        }
        $mform->addElement('select', 'needed', get_string('needed', 'qtype_keymark'), $choices);
        $mform->addHelpButton('needed', 'needed', 'qtype_keymark');
        $mform->addElement('advcheckbox', 'holdunsure', get_string('holdunsure', 'qtype_keymark'));
        $mform->addHelpButton('holdunsure', 'holdunsure', 'qtype_keymark');

        $this->add_interactive_settings();
    }

    private function add_reload_button(string $name): void {
        $this->_form->registerNoSubmitButton($name);
        $this->_form->addElement('submit', $name, get_string($name, 'qtype_keymark'), [], false);
    }

    /** Not repeat_elements, which cannot grow by however many points Keymark proposes. */
    private function add_key_points(): void {
        $mform = $this->_form;
        $typed = array_slice(optional_param_array('point', [], PARAM_RAW), 0, 2 * rubric::MAX_POINTS);
        $proposed = optional_param('propose', '', PARAM_RAW) ? $this->propose($typed) : [];
        $saved = json_decode($this->question->options->keypoints ?? '[]');
        $rows = max(count($typed) ?: count($saved), self::BLANK_ROWS);
        if (optional_param('addpoints', '', PARAM_RAW)) {
            $rows += self::BLANK_ROWS;
        }

        for ($row = 0; $row < $rows || $proposed; $row++) {
            $mform->addElement('textarea', "point[$row]", get_string('keypointno', 'qtype_keymark', $row + 1), ['rows' => 2]);
            $mform->addElement('text', "pointweight[$row]", get_string('weightno', 'qtype_keymark', $row + 1), ['size' => 4]);
            $mform->addElement('text', "pointhint[$row]", get_string('hintno', 'qtype_keymark', $row + 1), ['size' => 60]);
            $mform->setDefault("pointweight[$row]", 1);
            if ($proposed && trim($typed[$row] ?? '') === '') {
                $mform->setConstant("point[$row]", array_shift($proposed));
            }
        }
        $mform->setTypes(array_fill_keys(['point', 'pointweight', 'pointhint'], PARAM_RAW));
    }

    /** @return string[] Keymark's key points for the first model answer, less those already typed. */
    private function propose(array $typed): array {
        require_sesskey();
        $answers = rubric::model_answers(['answer' => optional_param_array('answer', [], PARAM_RAW)]);
        $text = optional_param_array('questiontext', [], PARAM_RAW);
        $text = question_utils::to_plain_text($text['text'] ?? '', $text['format'] ?? FORMAT_HTML);
        try {
            $rubric = $answers ? client::post('key-points', ['question' => rubric::for_api($text, [$answers[0]])]) : null;
        } catch (not_marked $failure) {
            $this->_form->setElementError('propose', get_string('errorpropose', 'qtype_keymark', s($failure->detail)));
            return [];
        }
        if (!$rubric) {
            $this->_form->setElementError('propose', get_string('erroranswers', 'qtype_keymark', rubric::MAX_ANSWERS));
            return [];
        }
        $grouped = array_filter(array_column($rubric['key_points'], 'group'));
        if (count($rubric['groups']) === 1 && count($grouped) === count($rubric['key_points'])) {
            $this->_form->setConstant('needed', $rubric['groups'][0]['needed']);
        }
        return array_values(array_diff(array_column($rubric['key_points'], 'text'), array_map('trim', $typed)));
    }

    protected function data_preprocessing($question) {
        $question = $this->data_preprocessing_hints(parent::data_preprocessing($question));
        if (isset($question->options->keypoints)) {
            $question->answer = array_column($question->options->answers, 'answer');
            foreach (json_decode($question->options->keypoints) as $row => $point) {
                $question->point[$row] = $point->text;
                $question->pointhint[$row] = $point->hint;
                // Under its flat name, or the default of 1 would win.
                $question->{"pointweight[$row]"} = format_float($point->weight, -1);
            }
        }
        return $question;
    }

    public function validation($data, $files) {
        return parent::validation($data, $files) + rubric::errors($data);
    }
}
