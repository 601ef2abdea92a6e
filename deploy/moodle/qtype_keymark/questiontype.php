<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\rubric;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/** Saves, loads, imports and exports Keymark questions. */
class qtype_keymark extends question_type {
    public function extra_question_fields() {
        return ['qtype_keymark_options', 'keypoints', 'needed', 'holdunsure'];
    }

    public function save_question_options($question) {
        global $DB;
        $fields = (array) $question;
        $question->keypoints = json_encode(array_values(rubric::key_points($fields)), JSON_UNESCAPED_UNICODE);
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
    }

    protected function initialise_question_instance(question_definition $question, $questiondata) {
        parent::initialise_question_instance($question, $questiondata);
        $question->modelanswers = array_column($questiondata->options->answers, 'answer');
    }

    public function move_files($questionid, $oldcontextid, $newcontextid) {
        parent::move_files($questionid, $oldcontextid, $newcontextid);
        $this->move_files_in_hints($questionid, $oldcontextid, $newcontextid);
    }

    protected function delete_files($questionid, $contextid) {
        parent::delete_files($questionid, $contextid);
        $this->delete_files_in_hints($questionid, $contextid);
    }

    public function can_analyse_responses() {
        return false;
    }

    public function export_to_xml($question, qformat_xml $format, $extra = null) {
        $options = $question->options;
        $xml = "    <needed>{$options->needed}</needed>\n    <holdunsure>{$options->holdunsure}</holdunsure>\n";
        foreach (json_decode($options->keypoints) as $point) {
            $xml .= "    <keypoint weight=\"{$point->weight}\">\n" . $format->writetext($point->text, 3)
                . "      <hint>{$format->xml_escape($point->hint)}</hint>\n    </keypoint>\n";
        }
        return $xml . $format->write_answers($options->answers);
    }

    public function import_from_xml($data, $question, qformat_xml $format, $extra = null) {
        if (($data['@']['type'] ?? null) !== $this->name()) {
            return false;
        }
        $imported = $format->import_headers($data);
        $imported->qtype = $this->name();
        $imported->needed = (int) $format->getpath($data, ['#', 'needed', 0, '#'], 0);
        $imported->holdunsure = (int) (bool) $format->getpath($data, ['#', 'holdunsure', 0, '#'], 0);
        foreach ($data['#']['answer'] ?? [] as $answer) {
            $imported->answer[] = $format->getpath($answer, ['#', 'text', 0, '#'], '', true);
        }
        foreach ($data['#']['keypoint'] ?? [] as $point) {
            $imported->point[] = $format->getpath($point, ['#', 'text', 0, '#'], '', true);
            $imported->pointweight[] = $format->getpath($point, ['@', 'weight'], '');
            $imported->pointhint[] = $format->getpath($point, ['#', 'hint', 0, '#'], '', true);
        }
        $format->import_hints($imported, $data, false, false, $format->get_format($imported->questiontextformat));
        if ($errors = rubric::errors((array) $imported)) {
            throw new moodle_exception('errorimport', 'qtype_keymark', '', ['name' => s($imported->name), 'error' => reset($errors)]);
        }
        return $imported;
    }
}
