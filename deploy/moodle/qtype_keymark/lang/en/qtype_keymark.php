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
 * English strings.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['addanswer'] = 'Add another model answer';
$string['addpoints'] = 'Blanks for more key points';
$string['allornothing'] = 'Full marks or none';
$string['allornothing_help'] = 'An answer that lacks anything earns nothing.';
$string['any'] = 'Any {$a}';
$string['automatic'] = 'Answer in your own words. Marking is automatic; ask your teacher if a mark seems wrong.';
$string['erroranswers'] = 'Give at least one model answer, and at most {$a}.';
$string['errorgroup'] = 'A key point\'s group must be a number from 1 to {$a}.';
$string['errorimport'] = 'The Keymark question "{$a->name}" cannot be imported. {$a->error}';
$string['errorkeyterm'] = '"{$a}" is not in this key point. Key terms are words of the key point itself.';
$string['errorlanguage'] = '"{$a}" is not the code of a language that Keymark can mark. Give one such as "es", or none.';
$string['errorlist'] = 'Give at most {$a->lines} lines, each of at most {$a->chars} characters.';
$string['errorneeded'] = 'More key points are needed than there are to choose from.';
$string['errorpoints'] = 'A question can have at most {$a} key points.';
$string['errorpropose'] = 'Keymark could not propose key points: {$a}';
$string['errortolerance'] = 'A tolerance must be a number, 0 or above.';
$string['errortotal'] = 'Together these can have at most {$a} characters.';
$string['errorweight'] = 'A weight must be a number above 0.';
$string['examplecount'] = 'Marked answers that Keymark learns from: {$a}';
$string['examples'] = 'Marked answers that Keymark learns from';
$string['examplesintro'] = 'When you mark an answer, "Similar answers earn" adds it here, changes it or takes it away. Regrade the quiz to apply these to answers that are already marked.';
$string['groupneeded'] = 'Key points needed from group {$a}';
$string['holdunsure'] = 'Hold unsure marks for a teacher';
$string['holdunsure_help'] = 'If ticked, an answer that Keymark is unsure of gets no mark until a teacher gives one. Otherwise the mark counts at once. Either way, the answer is listed for teachers on the quiz\'s page.';
$string['inorder'] = 'The key points must come in order';
$string['inorder_help'] = 'For steps, or a ranking.';
$string['keypoints'] = 'Key points';
$string['keypointsintro'] = 'The mark is the weighted share of the key points that an answer covers, and a point that is nearly made earns half. Write each as one short statement; "Show more" has its rules. If you leave them blank, Keymark reads them from the model answers when you save.';
$string['language'] = 'Language';
$string['language_help'] = 'The language that students answer in. An answer that is plainly in another is left for a teacher. Choose it if the question is very short, or asks for an answer in another language.';
$string['languagefromtext'] = 'Work it out from the text';
$string['markwaiting'] = 'Mark answers that are waiting for Keymark';
$string['modelansweris'] = 'Model answer: {$a}';
$string['modelanswerno'] = 'Model answer {no}';
$string['modelanswers'] = 'Model answers';
$string['needed'] = 'Key points needed for full marks';
$string['needed_help'] = 'For a question such as "Give any two reasons", list all the reasons as key points and choose "Any 2". Key points in a group are not counted here.';
$string['notmarked'] = 'Keymark gave no mark: {$a}';
$string['notool'] = 'No Keymark tool is chosen in the settings of the Keymark question type.';
$string['overridden'] = 'A teacher has set the mark. The feedback below is automatic and may differ from it.';
$string['pleaseanswer'] = 'Please write an answer.';
$string['pleasereview'] = 'Please check this answer.';
$string['pluginname'] = 'Keymark free text';
$string['pluginname_help'] = 'The student answers in a sentence or a short paragraph. Keymark compares it with your model answer, gives a mark, and shows which key points were covered, missed or contradicted.';
$string['pluginnameadding'] = 'Adding a Keymark question';
$string['pluginnameediting'] = 'Editing a Keymark question';
$string['pluginnamesummary'] = 'A short answer in the student\'s own words, marked automatically against key points, with feedback on what is missing.';
$string['point'] = 'Key point {$a}';
$string['pointallornothing'] = 'No half marks for point {$a}';
$string['pointallornothing_help'] = 'Otherwise a point that is nearly made earns half.';
$string['pointexact'] = 'Exact terms for point {$a}';
$string['pointexact_help'] = 'One to a line. The answer must hold each, spelt just so.';
$string['pointgroup'] = 'Group of point {$a}';
$string['pointgroup_help'] = 'For a question such as "Give one advantage and two drawbacks", put the advantages in group 1 and the drawbacks in group 2. Then say below how many of each group are needed.';
$string['pointhint'] = 'Hint if point {$a} is missed';
$string['pointkeyterms'] = 'Key terms of point {$a}';
$string['pointkeyterms_help'] = 'One to a line: the words of this key point that carry the mark, in place of Keymark\'s choice. They are blanked for a student who lacks them.';
$string['pointrejected'] = 'Rejected statements for point {$a}';
$string['pointrejected_help'] = 'One to a line. Saying any of them costs the point.';
$string['pointtolerance'] = 'Tolerance of point {$a}';
$string['pointtolerance_help'] = 'How far the first quantity in the key point may be out, in its own unit.';
$string['pointunitsrequired'] = 'Units required for point {$a}';
$string['pointunitsrequired_help'] = 'The number alone does not earn the point.';
$string['pointweight'] = 'Weight of point {$a}';
$string['pointwordings'] = 'Other accepted wordings of point {$a}';
$string['pointwordings_help'] = 'One to a line. Any of them earns the point.';
$string['privacy:metadata:answer'] = 'The text of the answer, with nothing that says whose it is. An answer that a teacher has made an example is sent again with later answers to the question. Keymark keeps neither after replying.';
$string['privacy:metadata:keymark'] = 'Answers are sent to your institution\'s Keymark server to be marked.';
$string['privacy:metadata:locale'] = 'The language that the student was using, so that the feedback is in it.';
$string['privacy:metadata:question'] = 'Answers and their feedback are stored as part of the question attempt.';
$string['privacy:preference:defaultmark'] = 'The default mark of the last Keymark question that you wrote.';
$string['privacy:preference:penalty'] = 'The penalty of the last Keymark question that you wrote.';
$string['propose'] = 'Propose key points';
$string['readas'] = 'Model answer {$a}, as last saved, is marked by';
$string['readaside'] = 'Set aside, so it earns nothing and costs nothing: {$a}';
$string['readgroup'] = 'Any {$a->needed} of points {$a->points}';
$string['readunsure'] = 'Keymark is unsure of this reading. Check the key points.';
$string['readwaiting'] = 'Read model answers that are waiting for Keymark';
$string['reason_code'] = 'Keymark cannot mark program code.';
$string['reason_extra_claim'] = 'The answer covers the key points, but also says something that may be wrong.';
$string['reason_formula'] = 'Keymark cannot mark this formula.';
$string['reason_language'] = 'The answer is not in the question\'s language, or Keymark cannot mark that language.';
$string['reason_refused'] = 'Keymark refused this question; its administrator\'s log says why.';
$string['reason_too_long'] = 'The answer is too long for Keymark to mark.';
$string['reason_unavailable'] = 'Keymark could not be reached. The answer will be marked when it is back.';
$string['reason_unsure'] = 'Keymark is unsure of this mark.';
$string['reviewempty'] = 'No answer needs a look.';
$string['reviewintro'] = 'An answer leaves this list when you change its mark or add a comment.';
$string['reviewtitle'] = 'Keymark answers to check';
$string['savedrefused'] = 'The question "{$a->name}" is saved, but Keymark could not read its model answers. Give it key points. {$a->detail}';
$string['savedunread'] = 'The question "{$a->name}" is saved, and its model answers will be read when Keymark is back. Open it then to check its key points. {$a->detail}';
$string['savedunsure'] = 'Keymark is unsure how to read the model answer of "{$a->name}". Open the question to check its key points.';
$string['teach'] = 'Similar answers earn';
$string['teach_help'] = 'Choose the share of the marks that this answer deserves, before any penalty, and Keymark learns from it: later answers like this one move towards that mark, in every quiz that uses the question. This student\'s own mark is the one that you enter below.';
$string['teachno'] = 'What Keymark decides';
$string['timeout'] = 'Time limit, in seconds';
$string['timeout_desc'] = 'How long a student waits for Keymark, from 1 to 99. After that the answer is kept and marked later.';
$string['tool'] = 'Keymark tool';
$string['tool_desc'] = 'Register Keymark as an external tool first, then choose it here. Answers are sent to that address, signed with this site\'s LTI key.';
$string['toreview'] = 'Keymark answers to check: {$a}';
$string['uncheckedforteacher'] = 'Your answer is saved and no try was used. Reword it and check again, or leave it for your teacher to mark.';
$string['uncheckedoutage'] = 'Your answer is saved, but cannot be checked just now. No try was used. Check again shortly, or finish the quiz and it will be marked later.';
$string['unsure'] = 'The automatic marker is unsure about this answer. If the mark looks wrong, ask your teacher.';
$string['waitingforteacher'] = 'Your answer is saved. A teacher will mark it.';
$string['waitingoutage'] = 'Your answer is saved. Automatic marking is not available just now, and the mark will appear here when it is.';
$string['why'] = 'Why';
