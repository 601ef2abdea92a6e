<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\not_marked;
use qtype_keymark\result;
use qtype_keymark\review_list;

defined('MOODLE_INTERNAL') || die();

/** Shows the answer box and the stored feedback. It never calls Keymark. */
class qtype_keymark_renderer extends qtype_renderer {
    public function formulation_and_controls(question_attempt $qa, question_display_options $options) {
        $question = $qa->get_question();
        $name = $qa->get_qt_field_name('answer');
        $label = $options->add_question_identifier_to_label(get_string('answer', 'question'));
        $box = ['id' => $name, 'name' => $name, 'rows' => 4, 'class' => 'form-control'];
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
        return $html . html_writer::nonempty_tag('div', $notice, ['class' => 'keymark-notice alert alert-warning mt-2', 'role' => 'status']);
    }

    /** Why there is no mark; and for teachers, why one needs a look. */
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
        return html_writer::div($html . $result->feedback[$level], 'bg-white rounded px-3 py-1 mb-2') . parent::feedback($qa, $rest);
    }

    private function is_for_teacher(question_display_options $options): bool {
        return $options->manualcommentlink || $options->manualcomment == question_display_options::EDITABLE;
    }

    public function correct_response(question_attempt $qa) {
        return get_string('modelansweris', 'qtype_keymark', s($qa->get_question()->modelanswers[0]));
    }
}
