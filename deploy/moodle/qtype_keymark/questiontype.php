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
use qtype_keymark\not_marked;
use qtype_keymark\reading;
use qtype_keymark\rubric;
use qtype_keymark\xml;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/**
 * Saves, loads, imports and exports Keymark questions.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class qtype_keymark extends question_type {
    #[\Override]
    public function extra_question_fields() {
        return [
            'qtype_keymark_options',
            'keypoints', 'pointgroups', 'needed', 'inorder', 'allornothing', 'reading', 'holdunsure', 'language',
        ];
    }

    #[\Override]
    public function save_question_options($question) {
        global $DB;
        $fields = (array) $question;
        $points = array_values(key_points::from_form($fields));
        $groups = rubric::groups($fields);
        $question->keypoints = json_encode($points, JSON_UNESCAPED_UNICODE);
        $question->pointgroups = $groups ? json_encode($groups) : null;
        $question->language = empty($fields['language']) ? null : $fields['language'];
        parent::save_question_options($question);
        $this->save_hints($question);
        // Each save makes a new version of the question, so there are no earlier answers to replace.
        foreach (rubric::model_answers($fields) as $text) {
            $DB->insert_record('question_answers', [
                'question' => $question->id,
                'answer' => $text,
                'answerformat' => FORMAT_PLAIN,
                'fraction' => 1,
                'feedback' => '',
                'feedbackformat' => FORMAT_HTML,
            ]);
        }
        if (!$points) {
            $this->read($question);
        }
    }

    /**
     * Has the model answers read, and tells their author if that needs a look.
     *
     * @param stdClass $question Just saved or imported.
     */
    private function read(stdClass $question): void {
        $about = ['name' => s($question->name)];
        try {
            $rubrics = reading::store($question->id, $question->oldparent ?? 0);
        } catch (not_marked $failure) {
            $message = $failure->is_temporary() ? 'savedunread' : 'savedrefused';
            \core\notification::warning(get_string($message, 'qtype_keymark', $about + ['detail' => s($failure->detail)]));
            return;
        }
        if (array_filter(array_column($rubrics, 'unsure'))) {
            \core\notification::warning(get_string('savedunsure', 'qtype_keymark', $about));
        }
    }

    #[\Override]
    protected function initialise_question_instance(question_definition $question, $questiondata) {
        parent::initialise_question_instance($question, $questiondata);
        $question->modelanswers = array_column($questiondata->options->answers, 'answer');
    }

    #[\Override]
    public function move_files($questionid, $oldcontextid, $newcontextid) {
        parent::move_files($questionid, $oldcontextid, $newcontextid);
        $this->move_files_in_hints($questionid, $oldcontextid, $newcontextid);
    }

    #[\Override]
    protected function delete_files($questionid, $contextid) {
        parent::delete_files($questionid, $contextid);
        $this->delete_files_in_hints($questionid, $contextid);
    }

    #[\Override]
    public function can_analyse_responses() {
        return false;
    }

    #[\Override]
    public function export_to_xml($question, qformat_xml $format, $extra = null) {
        return xml::write($question->options, $format);
    }

    #[\Override]
    public function import_from_xml($data, $question, qformat_xml $format, $extra = null) {
        if (($data['@']['type'] ?? null) !== $this->name()) {
            return false;
        }
        $imported = (object) (['qtype' => $this->name()] + xml::read($data, $format) + (array) $format->import_headers($data));
        $format->import_hints($imported, $data, false, false, $format->get_format($imported->questiontextformat));
        if ($errors = rubric::errors((array) $imported)) {
            $about = ['name' => s($imported->name), 'error' => reset($errors)];
            throw new moodle_exception('errorimport', 'qtype_keymark', '', $about);
        }
        return $imported;
    }
}
