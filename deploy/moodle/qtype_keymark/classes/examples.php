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

namespace qtype_keymark;

use question_attempt;

/**
 * Answers that a teacher has marked for Keymark to learn from.
 *
 * An example is the variable `teach` in a manual grading step: the share of the marks that such an answer deserves.
 * It is not the step's own mark, which may hold a penalty or a certainty bonus. As part of the attempt, it is backed up,
 * exported and erased with it.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class examples {
    /** @var int The API's limit on examples. */
    public const MAX_EXAMPLES = 500;

    /**
     * Whether the current user may make this answer an example. That changes the question's marking wherever it is used.
     *
     * @param question_attempt $qa
     * @return bool
     */
    public static function can_teach(question_attempt $qa): bool {
        return self::is_usable($qa->get_last_qt_var('answer', '')) && question_has_capability_on($qa->get_question_id(), 'edit');
    }

    /**
     * Gives the SQL condition that a step's data makes an example that still stands.
     *
     * @return string For tables with the aliases `step` and `flag`.
     */
    public static function condition(): string {
        global $DB;
        return "flag.name = '-teach' AND " . $DB->sql_isnotempty('question_attempt_step_data', 'flag.value', true, true) . "
                AND NOT EXISTS (SELECT 1
                                  FROM {question_attempt_steps} later
                                  JOIN {question_attempt_step_data} again ON again.attemptstepid = later.id
                                 WHERE again.name = '-teach' AND later.questionattemptid = step.questionattemptid
                                       AND later.sequencenumber > step.sequencenumber)";
    }

    /**
     * Gives the newest examples from any version of a question, as the API takes them.
     *
     * @param int $questionid
     * @param int $room The bytes that the request has left for them.
     * @return array[]
     */
    public static function for_api(int $questionid, int $room): array {
        global $DB;
        $rows = $DB->get_records_sql(
            "SELECT flag.id, flag.value AS score, qa.responsesummary
               FROM {question_versions} own
               JOIN {question_versions} versions ON versions.questionbankentryid = own.questionbankentryid
               JOIN {question_attempts} qa ON qa.questionid = versions.questionid
               JOIN {question_attempt_steps} step ON step.questionattemptid = qa.id
               JOIN {question_attempt_step_data} flag ON flag.attemptstepid = step.id
              WHERE own.questionid = ? AND " . self::condition() . "
           ORDER BY step.timecreated DESC, step.id DESC",
            [$questionid],
            0,
            self::MAX_EXAMPLES,
        );
        $examples = [];
        foreach ($rows as $row) {
            $text = \qtype_keymark_question::as_typed((string) $row->responsesummary);
            if (isset($examples[$text]) || !self::is_usable($text) || !is_numeric($row->score)) {
                continue;
            }
            $example = ['text' => $text, 'score' => min(1, max(0, (float) $row->score))];
            $room -= strlen(client::encode($example)) + 1;
            if ($room < 0) {
                break;
            }
            $examples[$text] = $example;
        }
        return array_reverse(array_values($examples));
    }

    /**
     * Whether the API takes this as an example. One that it refused would stop the marking of every answer.
     *
     * @param string $answer
     * @return bool
     */
    private static function is_usable(string $answer): bool {
        return rubric::trim($answer) !== '' && !\qtype_keymark_question::is_too_long($answer);
    }
}
