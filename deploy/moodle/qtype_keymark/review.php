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

/**
 * A quiz's answers that need a teacher, and those that Keymark learns from.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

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

$renderer = $PAGE->get_renderer('qtype_keymark');
echo $OUTPUT->header();
echo $renderer->answers_to_check(review_list::answers($cm));
echo $renderer->examples(review_list::examples($cm));
echo $OUTPUT->footer();
