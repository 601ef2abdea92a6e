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

namespace qtype_keymark\task;

use mod_quiz\quiz_attempt;
use mod_quiz\quiz_settings;
use qtype_keymark\client;
use question_engine;

/**
 * Marks the answers that Keymark was not there for, and brings their quiz grades up to date.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class mark_waiting extends \core\task\scheduled_task {
    #[\Override]
    public function get_name() {
        return get_string('markwaiting', 'qtype_keymark');
    }

    #[\Override]
    public function execute() {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/mod/quiz/locallib.php');

        // The steps themselves are the queue, so it survives backup and restore and cannot fall out of step.
        $waiting = $DB->get_records_sql(
            "SELECT DISTINCT qa.id, qa.slot, quiza.id AS attemptid, quiza.uniqueid, quiza.quiz, quiza.userid, quiza.preview
               FROM {question_attempts} qa
               JOIN {quiz_attempts} quiza ON quiza.uniqueid = qa.questionusageid
               JOIN {question_attempt_steps} step ON step.questionattemptid = qa.id
               JOIN {question_attempt_step_data} flag ON flag.attemptstepid = step.id AND flag.name = '-_waiting'
              WHERE qa.behaviour = 'keymark' AND quiza.state = ?",
            [quiz_attempt::FINISHED],
        );
        shuffle($waiting); // Or an answer that always times out would block those behind it.
        foreach ($waiting as $answer) {
            try {
                $this->mark($answer);
            } catch (\moodle_exception $error) {
                // One damaged attempt must not hold up the others.
                mtrace("Quiz attempt {$answer->attemptid} could not be regraded: {$error->getMessage()}");
            }
            if ($outage = client::outage()) {
                // Throwing would make Moodle wait ever longer, up to a day, before the next run.
                mtrace("Keymark is not available: $outage");
                return;
            }
        }
    }

    /**
     * Regrades one answer, and updates its attempt's total and the gradebook.
     *
     * @param \stdClass $answer A row of the query above.
     */
    private function mark(\stdClass $answer): void {
        global $DB;
        $usage = question_engine::load_questions_usage_by_activity($answer->uniqueid);
        $usage->regrade_question($answer->slot, true);
        if (client::outage()) {
            return;
        }
        $transaction = $DB->start_delegated_transaction();
        try {
            question_engine::save_questions_usage_by_activity($usage);
            // Loaded again, as a teacher may have marked another of its questions meanwhile.
            $total = question_engine::load_questions_usage_by_activity($answer->uniqueid)->get_total_mark();
            $DB->set_field('quiz_attempts', 'sumgrades', $total, ['id' => $answer->attemptid]);
            if (!$answer->preview) {
                quiz_settings::create($answer->quiz)->get_grade_calculator()->recompute_final_grade($answer->userid);
            }
            $transaction->allow_commit();
        } catch (\moodle_exception $error) {
            $transaction->rollback($error);
        }
    }
}
