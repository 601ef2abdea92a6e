<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\not_marked;
use qtype_keymark\review_list;

require(__DIR__ . '/../../../config.php');

[$course, $cm] = get_course_and_cm_from_cmid(required_param('id', PARAM_INT), 'quiz');
require_login($course, false, $cm);
require_capability('mod/quiz:grade', $cm->context);

$PAGE->set_url('/question/type/keymark/review.php', ['id' => $cm->id]);
$PAGE->set_title(get_string('reviewtitle', 'qtype_keymark'));
$PAGE->set_heading($course->fullname);
$PAGE->set_pagelayout('report');
$PAGE->activityheader->disable();

$table = new html_table();
$table->head = [
    get_string('fullname'),
    get_string('question'),
    get_string('answer', 'question'),
    get_string('why', 'qtype_keymark'),
    get_string('mark', 'question'),
    get_string('action'),
];
foreach (review_list::answers($cm) as $answer) {
    $url = new moodle_url('/mod/quiz/comment.php', ['attempt' => $answer->attemptid, 'slot' => $answer->slot]);
    $mark = $answer->fraction === null ? '–' : format_float($answer->fraction * $answer->maxmark, 2);
    $popup = new popup_action('click', $url, 'commentquestion', ['width' => 800, 'height' => 800]);
    $table->data[] = [
        s(fullname($answer)),
        format_string($answer->question),
        s(shorten_text((string) $answer->responsesummary, 300)),
        review_list::explain($answer->flag === '-_waiting' ? not_marked::UNAVAILABLE : $answer->reason),
        $mark . ' / ' . format_float($answer->maxmark, 2),
        $OUTPUT->action_link($url, get_string('commentormark', 'question'), $popup),
    ];
}

echo $OUTPUT->header();
echo $OUTPUT->heading(get_string('reviewtitle', 'qtype_keymark'));
echo html_writer::tag('p', get_string($table->data ? 'reviewintro' : 'reviewempty', 'qtype_keymark'));
echo $table->data ? html_writer::table($table) : '';
echo $OUTPUT->footer();
