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

use qtype_keymark\key_points;
use qtype_keymark\languages;
use qtype_keymark\not_marked;
use qtype_keymark\reading;
use qtype_keymark\rubric;

/**
 * Edits model answers, key points and their rules.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class qtype_keymark_edit_form extends question_edit_form {
    /** @var int Rows in a new form, and for each press of the button that adds more. */
    private const BLANK_ROWS = 2;

    #[\Override]
    public function qtype() {
        return 'keymark';
    }

    #[\Override]
    protected function definition_inner($mform) {
        $languages = ['' => get_string('languagefromtext', 'qtype_keymark')] + languages::choices();
        $mform->addElement('select', 'language', get_string('language', 'qtype_keymark'), $languages);
        $mform->addHelpButton('language', 'language', 'qtype_keymark');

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
        foreach (json_decode($this->question->options->reading ?? '[]', true) as $place => $rubric) {
            $label = get_string('readas', 'qtype_keymark', $place + 1);
            $mform->addElement('static', "readas$place", $label, reading::describe($rubric));
        }

        $mform->addElement('header', 'pointsheader', get_string('keypoints', 'qtype_keymark'));
        $mform->setExpanded('pointsheader');
        $mform->addElement('static', 'pointsintro', '', get_string('keypointsintro', 'qtype_keymark'));
        $this->add_reload_button('propose');
        $this->add_key_points();
        foreach (['inorder', 'allornothing', 'holdunsure'] as $name) {
            $mform->addElement('advcheckbox', $name, get_string($name, 'qtype_keymark'));
            $mform->addHelpButton($name, $name, 'qtype_keymark');
        }

        $this->add_interactive_settings();
    }

    /**
     * Adds a button that shows the form again without saving it.
     *
     * @param string $name Also that of its label.
     */
    private function add_reload_button(string $name): void {
        $this->_form->registerNoSubmitButton($name);
        $this->_form->addElement('submit', $name, get_string($name, 'qtype_keymark'), [], false);
    }

    /**
     * Adds the key points and groups. Not by repeat_elements, which cannot grow by however many points Keymark proposes.
     */
    private function add_key_points(): void {
        $mform = $this->_form;
        $blank = key_points::to_form([]);
        $rows = $this->typed_rows()
            ?: array_map([key_points::class, 'to_form'], json_decode($this->question->options->keypoints ?? '[]', true));
        if (optional_param('propose', '', PARAM_RAW)) {
            $rows = $this->propose($rows);
        }
        $count = max(count($rows), self::BLANK_ROWS) + (optional_param('addpoints', '', PARAM_RAW) ? self::BLANK_ROWS : 0);
        $rows = array_pad($rows, $count, $blank);

        $used = array_map('intval', array_column($rows, 'pointgroup'));
        $groups = range(1, min(rubric::MAX_POINTS, max(intdiv($count, 2), ...$used)));
        foreach ($rows as $row => $values) {
            $this->add_key_point($row, $values, $groups);
        }
        $mform->setTypes(array_fill_keys(array_keys($blank), PARAM_RAW));
        $this->add_reload_button('addpoints');

        $counts = range(1, rubric::MAX_POINTS);
        $any = array_combine($counts, array_map(fn($count) => get_string('any', 'qtype_keymark', $count), $counts));
        $mform->addElement('select', 'needed', get_string('needed', 'qtype_keymark'), [0 => get_string('all')] + $any);
        $mform->addHelpButton('needed', 'needed', 'qtype_keymark');
        foreach ($groups as $group) {
            $mform->addElement('select', "groupneeded[$group]", get_string('groupneeded', 'qtype_keymark', $group), $any);
            $mform->setAdvanced("groupneeded[$group]", !in_array($group, $used));
        }
    }

    /**
     * Adds one key point. A rule is behind "Show more" only while it is not set.
     *
     * @param int $row From 0.
     * @param string[] $values By form field.
     * @param int[] $groups Those that it can be put in.
     */
    private function add_key_point(int $row, array $values, array $groups): void {
        $mform = $this->_form;
        $rules = array_fill_keys(array_keys(key_points::LISTS), ['textarea', ['rows' => 2]])
            + ['pointtolerance' => ['text', ['size' => 8]]]
            + array_fill_keys(array_keys(key_points::SWITCHES), ['advcheckbox', ''])
            + ['pointgroup' => ['select', ['' => get_string('none')] + array_combine($groups, $groups)]];
        $fields = [
            'point' => ['textarea', ['rows' => 2]],
            'pointweight' => ['text', ['size' => 4]],
            'pointhint' => ['text', ['size' => 60]],
        ];
        foreach ($fields + $rules as $name => [$type, $options]) {
            $element = "{$name}[$row]";
            $mform->addElement($type, $element, get_string($name, 'qtype_keymark', $row + 1), $options);
            $mform->setDefault($element, $values[$name]);
            if (isset($rules[$name])) {
                $mform->addHelpButton($element, $name, 'qtype_keymark', '', false, $row + 1);
                $unset = $values[$name] === '' || ($type === 'advcheckbox' && !$values[$name]);
                $mform->setAdvanced($element, $unset);
            }
        }
    }

    /**
     * Gives the rows that the browser sent, which decide how many the form has.
     *
     * @return array[] For each, its values by form field.
     */
    private function typed_rows(): array {
        $count = min(count(optional_param_array('point', [], PARAM_RAW)), 2 * rubric::MAX_POINTS);
        $rows = array_fill(0, $count, key_points::to_form([]));
        foreach (array_keys(key_points::to_form([])) as $name) {
            foreach (array_intersect_key(optional_param_array($name, [], PARAM_RAW), $rows) as $row => $value) {
                $rows[$row][$name] = $value;
            }
        }
        return $rows;
    }

    /**
     * Fills blank rows with Keymark's reading of the first model answer, less the points already typed.
     *
     * @param array[] $rows As typed.
     * @return array[] With the proposals.
     */
    private function propose(array $rows): array {
        $rubric = $this->read_first_answer();
        if (!$rubric) {
            return $rows;
        }
        $mform = $this->_form;
        $mform->addElement('static', 'remarks', '', reading::remarks($rubric));
        $typed = array_filter(array_map('trim', array_column($rows, 'point')), 'strlen');
        $points = array_filter($rubric['key_points'], fn($point) => !in_array($point['text'], $typed, true));

        $constants = [];
        $numbers = [];
        $sizes = array_count_values(array_filter(array_column($points, 'group')));
        $last = max([0, ...array_map('intval', array_column($rows, 'pointgroup'))]);
        foreach ($rubric['groups'] as ['id' => $id, 'needed' => $needed]) {
            if (!$typed && $sizes[$id] === count($points)) {
                $constants['needed'] = $needed;
            } else if (isset($sizes[$id])) {
                $numbers[$id] = ++$last;
                $constants["groupneeded[$last]"] = $needed;
            }
        }
        foreach (['ordered' => 'inorder', 'all_or_nothing' => 'allornothing'] as $rule => $name) {
            if ($rubric[$rule]) {
                $constants[$name] = 1;
            }
        }
        for ($row = 0; $points; $row++) {
            if (!isset($typed[$row])) {
                $point = array_shift($points);
                $rows[$row] = key_points::to_form(['group' => $numbers[$point['group'] ?? ''] ?? null] + $point);
                foreach ($rows[$row] as $name => $value) {
                    $constants["{$name}[$row]"] = $value;
                }
            }
        }
        $mform->setConstants($constants); // Defaults would lose to the blanks that the browser sent.
        return $rows;
    }

    /**
     * Asks Keymark to read the first model answer, as typed.
     *
     * @return array|null The API's rubric, or null once the form says why there is none.
     */
    private function read_first_answer(): ?array {
        require_sesskey();
        $answers = rubric::model_answers(['answer' => optional_param_array('answer', [], PARAM_RAW)]);
        if (!$answers) {
            $this->_form->setElementError('propose', get_string('erroranswers', 'qtype_keymark', rubric::MAX_ANSWERS));
            return null;
        }
        $text = optional_param_array('questiontext', [], PARAM_RAW);
        $text = question_utils::to_plain_text($text['text'] ?? '', $text['format'] ?? FORMAT_HTML);
        try {
            return reading::fetch($text, [$answers[0]], optional_param('language', null, PARAM_ALPHA))[0];
        } catch (not_marked $failure) {
            $this->_form->setElementError('propose', get_string('errorpropose', 'qtype_keymark', s($failure->detail)));
            return null;
        }
    }

    #[\Override]
    protected function data_preprocessing($question) {
        $question = $this->data_preprocessing_hints(parent::data_preprocessing($question));
        if (isset($question->options->keypoints)) {
            $question->answer = array_column($question->options->answers, 'answer');
            $question->groupneeded = array_column(json_decode($question->options->pointgroups ?? '[]'), 'needed', 'id');
        }
        return $question;
    }

    #[\Override]
    public function validation($data, $files) {
        return parent::validation($data, $files) + rubric::errors($data);
    }
}
