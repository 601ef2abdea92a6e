<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark;

/** A quiz's answers that are unsure or unmarked, and that no teacher has marked or commented on since. */
class review_list {
    /** @return \stdClass[] Those that the current user may see. */
    public static function answers(\cm_info $cm): array {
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
            "SELECT flag.id, flag.name AS flag, flag.value AS reason, quiza.id AS attemptid, qa.slot, qa.maxmark,
                    qa.responsesummary, step.fraction, q.name AS question $names
               FROM {quiz_attempts} quiza
               JOIN {user} u ON u.id = quiza.userid
               JOIN {question_attempts} qa ON qa.questionusageid = quiza.uniqueid AND qa.behaviour = 'keymark'
               JOIN {question} q ON q.id = qa.questionid
               JOIN {question_attempt_steps} step ON step.questionattemptid = qa.id AND step.sequencenumber =
                    (SELECT MAX(sequencenumber) FROM {question_attempt_steps} WHERE questionattemptid = qa.id)
               JOIN {question_attempt_step_data} flag ON flag.attemptstepid = step.id
              WHERE quiza.quiz = :quiz AND quiza.preview = 0 AND quiza.state = 'finished'
                    AND flag.name IN ('-_review', '-_waiting') $ingroups
           ORDER BY qa.slot, u.lastname, u.firstname",
            $params,
        );
    }

    /** Points teachers to the list from the quiz's own page and its reports. */
    public static function announce(\core\hook\output\before_http_headers $hook): void {
        $page = $hook->renderer->get_page();
        if (!in_array($page->pagetype, ['mod-quiz-view', 'mod-quiz-report']) || !$page->cm) {
            return;
        }
        if (has_capability('mod/quiz:grade', $page->cm->context) && $answers = self::answers($page->cm)) {
            $url = new \moodle_url('/question/type/keymark/review.php', ['id' => $page->cm->id]);
            \core\notification::info(\html_writer::link($url, get_string('toreview', 'qtype_keymark', count($answers))));
        }
    }

    /** A later Keymark may give reasons that this plugin has no words for. */
    public static function explain(string $reason): string {
        $known = get_string_manager()->string_exists("reason_$reason", 'qtype_keymark');
        return get_string($known ? "reason_$reason" : 'reason_unsure', 'qtype_keymark');
    }
}
