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

defined('MOODLE_INTERNAL') || die();

require_once($CFG->dirroot . '/backup/moodle2/restore_qtype_extrafields_plugin.class.php');

/**
 * Restores a question's options and model answers.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class restore_qtype_keymark_plugin extends restore_qtype_extrafields_plugin {
    /**
     * Restores the row of options.
     *
     * @param array $data From the backup.
     */
    public function process_keymark($data) {
        $this->really_process_extra_question_fields($data);
    }

    /**
     * Adds the columns that a backup from an earlier release lacks, so that its questions match their upgraded selves.
     *
     * @param array $backupdata The question's tags.
     * @return stdClass
     */
    public static function convert_backup_to_questiondata(array $backupdata): stdClass {
        $question = parent::convert_backup_to_questiondata($backupdata);
        $added = ['pointgroups' => null, 'inorder' => 0, 'allornothing' => 0, 'language' => null];
        $question->options = (object) ((array) $question->options + $added);
        return $question;
    }

    /**
     * A question is the same one whether or not it had been read when it was backed up.
     *
     * Not by define_excluded_identity_hash_fields, since Moodle 4.5 keeps an excluded field that is null.
     *
     * @param stdClass $questiondata From the backup or the database.
     * @param array $excludefields
     * @return stdClass
     */
    public static function remove_excluded_question_data(stdClass $questiondata, array $excludefields = []): stdClass {
        unset($questiondata->options->reading);
        return parent::remove_excluded_question_data($questiondata, $excludefields);
    }
}
