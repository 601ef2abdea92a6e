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

/**
 * Lists a quiz's answers for its teachers.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class review_list {
    /**
     * Gives the answers that are unsure or unmarked, and that no teacher has marked or commented on since.
     *
     * @param \cm_info $cm The quiz.
     * @return \stdClass[]
     */
    public static function answers(\cm_info $cm): array {
        return self::flagged($cm, "quiza.preview = 0 AND quiza.state = 'finished' AND flag.name IN ('-_review', '-_waiting')
            AND step.sequencenumber = (SELECT MAX(sequencenumber) FROM {question_attempt_steps} WHERE questionattemptid = qa.id)");
    }

    /**
     * Gives the answers that Keymark learns from.
     *
     * @param \cm_info $cm The quiz.
     * @return \stdClass[]
     */
    public static function examples(\cm_info $cm): array {
        return self::flagged($cm, examples::condition());
    }

    /**
     * Gives the answers that meet a condition, and that the current user may see.
     *
     * @param \cm_info $cm The quiz.
     * @param string $condition SQL, on a step and one of its variables.
     * @return \stdClass[]
     */
    private static function flagged(\cm_info $cm, string $condition): array {
        global $DB;
        $params = ['quiz' => $cm->instance];
        $ingroups = '';
        $separate = groups_get_activity_groupmode($cm) == SEPARATEGROUPS;
        if ($separate && !has_capability('moodle/site:accessallgroups', $cm->context)) {
            $groupids = array_keys(groups_get_activity_allowed_groups($cm));
            [$in, $groupparams] = $DB->get_in_or_equal($groupids, SQL_PARAMS_NAMED, 'groupid', true, 0);
            $ingroups = "AND u.id IN (SELECT userid FROM {groups_members} WHERE groupid $in)";
            $params += $groupparams;
        }
        $names = \core_user\fields::for_name()->get_sql('u')->selects;
        return $DB->get_records_sql(
            "SELECT flag.id, flag.name AS flag, flag.value, quiza.id AS attemptid, qa.slot, qa.maxmark,
                    qa.responsesummary, step.fraction, q.name AS question $names
               FROM {quiz_attempts} quiza
               JOIN {user} u ON u.id = quiza.userid
               JOIN {question_attempts} qa ON qa.questionusageid = quiza.uniqueid AND qa.behaviour = 'keymark'
               JOIN {question} q ON q.id = qa.questionid
               JOIN {question_attempt_steps} step ON step.questionattemptid = qa.id
               JOIN {question_attempt_step_data} flag ON flag.attemptstepid = step.id
              WHERE quiza.quiz = :quiz AND $condition $ingroups
           ORDER BY qa.slot, u.lastname, u.firstname",
            $params,
        );
    }

    /**
     * Points teachers to the lists from the quiz's own page and its reports.
     *
     * @param \core\hook\output\before_http_headers $hook
     */
    public static function announce(\core\hook\output\before_http_headers $hook): void {
        $page = $hook->renderer->get_page();
        if (!in_array($page->pagetype, ['mod-quiz-view', 'mod-quiz-report']) || !$page->cm) {
            return;
        }
        if (!has_capability('mod/quiz:grade', $page->cm->context)) {
            return;
        }
        $url = new \moodle_url('/question/type/keymark/review.php', ['id' => $page->cm->id]);
        if ($answers = self::answers($page->cm)) {
            \core\notification::info(\html_writer::link($url, get_string('toreview', 'qtype_keymark', count($answers))));
        } else if ($page->pagetype === 'mod-quiz-report' && $examples = self::examples($page->cm)) {
            \core\notification::info(\html_writer::link($url, get_string('examplecount', 'qtype_keymark', count($examples))));
        }
    }

    /**
     * Puts a reason into words. A later Keymark may give reasons that this plugin has none for.
     *
     * @param string $reason
     * @return string
     */
    public static function explain(string $reason): string {
        $known = get_string_manager()->string_exists("reason_$reason", 'qtype_keymark');
        return get_string($known ? "reason_$reason" : 'reason_unsure', 'qtype_keymark');
    }
}
