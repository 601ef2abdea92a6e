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

use qtype_keymark\examples;
use qtype_keymark\not_marked;
use qtype_keymark\result;
use qtype_keymark\review_list;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/questionlib.php');

/**
 * Shows the answer box, the stored feedback and teachers' lists. It never calls Keymark.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class qtype_keymark_renderer extends qtype_renderer {
    #[\Override]
    public function formulation_and_controls(question_attempt $qa, question_display_options $options) {
        $question = $qa->get_question();
        $name = $qa->get_qt_field_name('answer');
        $label = $options->add_question_identifier_to_label(get_string('answer', 'question'));
        $box = ['id' => $name, 'name' => $name, 'rows' => 4, 'class' => 'form-control', 'dir' => 'auto'];
        if ($options->readonly) {
            $box['readonly'] = 'readonly';
        }

        $html = html_writer::div($question->format_questiontext($qa), 'qtext')
            . html_writer::label($label, $name, false, ['class' => 'accesshide'])
            . html_writer::tag('textarea', s($qa->get_last_qt_var('answer', '')), $box)
            . html_writer::div(get_string('automatic', 'qtype_keymark'), 'small mt-1');
        if ($qa->get_state() == question_state::$invalid) {
            $html .= html_writer::div($question->get_validation_error($qa->get_last_qt_data()), 'validationerror');
        }
        $notice = $this->notice($qa->get_last_step(), $options);
        $attributes = ['class' => 'keymark-notice alert alert-warning mt-2', 'role' => 'status'];
        return $html . html_writer::nonempty_tag('div', $notice, $attributes);
    }

    /**
     * Says why there is no mark; and for teachers, why one needs a look.
     *
     * @param question_attempt_step $step The last one.
     * @param question_display_options $options
     * @return string
     */
    private function notice(question_attempt_step $step, question_display_options $options): string {
        $unchecked = $step->get_behaviour_var('_unchecked');
        $review = $step->get_behaviour_var('_review');
        if ($unchecked === not_marked::UNAVAILABLE) {
            return get_string('uncheckedoutage', 'qtype_keymark');
        }
        if ($unchecked) {
            return review_list::explain($unchecked) . ' ' . get_string('uncheckedforteacher', 'qtype_keymark');
        }
        if ($review && $this->is_for_teacher($options)) {
            return review_list::explain($review) . ' ' . get_string('pleasereview', 'qtype_keymark');
        }
        if ($step->get_state() == question_state::$needsgrading) {
            return get_string($step->has_behaviour_var('_waiting') ? 'waitingoutage' : 'waitingforteacher', 'qtype_keymark');
        }
        return '';
    }

    #[\Override]
    public function feedback(question_attempt $qa, question_display_options $options) {
        $result = result::from_step($qa->get_last_step_with_behaviour_var('_result'));
        $held = $qa->get_state() == question_state::$needsgrading && !$this->is_for_teacher($options);
        if (!$result || !$options->feedback || $held) {
            return parent::feedback($qa, $options);
        }
        $level = $options->rightanswer ? qtype_keymark_question::FULL : qtype_keymark_question::HINTS;
        $caveat = $qa->get_state()->is_commented() ? 'overridden' : ($result->reviewreason ? 'unsure' : null);
        $html = $caveat ? html_writer::tag('p', get_string($caveat, 'qtype_keymark')) : '';
        $rest = clone $options;
        $rest->rightanswer = question_display_options::HIDDEN; // The full feedback has the model answer in it.
        return html_writer::div($html . $result->feedback[$level], 'keymark-panel rounded px-3 py-1 mb-2')
            . parent::feedback($qa, $rest);
    }

    /**
     * Whether the viewer may mark the answer.
     *
     * @param question_display_options $options
     * @return bool
     */
    private function is_for_teacher(question_display_options $options): bool {
        return $options->manualcommentlink || $options->manualcomment == question_display_options::EDITABLE;
    }

    #[\Override]
    public function correct_response(question_attempt $qa) {
        return get_string('modelansweris', 'qtype_keymark', s($qa->get_question()->modelanswers[0]));
    }

    #[\Override]
    public function manual_comment(question_attempt $qa, question_display_options $options) {
        if ($options->manualcomment != question_display_options::EDITABLE || !examples::can_teach($qa)) {
            return '';
        }
        $name = $qa->get_behaviour_field_name('teach');
        $shares = question_bank::fraction_options();
        unset($shares['0.0']);
        $chosen = $qa->get_submitted_var($name, PARAM_RAW_TRIMMED) ?? $qa->get_last_behaviour_var('teach', '');
        $select = html_writer::select($shares + ['0.0' => '0%'], $name, $chosen, ['' => get_string('teachno', 'qtype_keymark')], [
            'id' => $name,
        ]);
        $label = html_writer::label(get_string('teach', 'qtype_keymark'), $name);
        return html_writer::div("$label $select " . $this->output->help_icon('teach', 'qtype_keymark'), 'mb-3');
    }

    /**
     * Lists the answers that need a teacher.
     *
     * @param stdClass[] $answers From review_list::answers.
     * @return string
     */
    public function answers_to_check(array $answers): string {
        $why = fn($answer) => review_list::explain($answer->flag === '-_waiting' ? not_marked::UNAVAILABLE : $answer->value);
        return $this->output->heading(get_string('reviewtitle', 'qtype_keymark'))
            . html_writer::tag('p', get_string($answers ? 'reviewintro' : 'reviewempty', 'qtype_keymark'))
            . ($answers ? $this->table($answers, get_string('why', 'qtype_keymark'), $why) : '');
    }

    /**
     * Lists the answers that Keymark learns from.
     *
     * @param stdClass[] $answers From review_list::examples.
     * @return string
     */
    public function examples(array $answers): string {
        $share = fn($answer) => format_float(100 * (float) $answer->value, 0) . '%';
        return $this->output->heading(get_string('examples', 'qtype_keymark'))
            . html_writer::tag('p', get_string('examplesintro', 'qtype_keymark'))
            . ($answers ? $this->table($answers, get_string('teach', 'qtype_keymark'), $share) : '');
    }

    /**
     * Shows answers, each with a link to mark it.
     *
     * @param stdClass[] $answers
     * @param string $heading Of the column that the lists do not share.
     * @param Closure $cell Gives that column for an answer.
     * @return string
     */
    private function table(array $answers, string $heading, Closure $cell): string {
        $table = new html_table();
        $table->head = [
            get_string('fullname'),
            get_string('question'),
            get_string('answer', 'question'),
            $heading,
            get_string('mark', 'question'),
            get_string('action'),
        ];
        foreach ($answers as $answer) {
            $url = new moodle_url('/mod/quiz/comment.php', ['attempt' => $answer->attemptid, 'slot' => $answer->slot]);
            $mark = $answer->fraction === null ? '–' : format_float($answer->fraction * $answer->maxmark, 2);
            $popup = new popup_action('click', $url, 'commentquestion', ['width' => 800, 'height' => 800]);
            $table->data[] = [
                s(fullname($answer)),
                format_string($answer->question),
                s(shorten_text((string) $answer->responsesummary, 300)),
                $cell($answer),
                $mark . ' / ' . format_float($answer->maxmark, 2),
                $this->output->action_link($url, get_string('commentormark', 'question'), $popup),
            ];
        }
        return html_writer::table($table);
    }
}
