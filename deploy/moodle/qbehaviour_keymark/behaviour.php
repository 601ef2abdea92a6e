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

/**
 * Wraps the behaviour that the quiz chose, adding what a remote marker needs.
 *
 * Moodle's behaviours cannot store feedback, and turn a marker's silence into a zero or a lost try. This one
 * lets them run, and records the outcome in these step variables:
 *
 *  _result     Keymark's reply, so that reviewing an attempt calls nothing.
 *  _unchecked  Why a Check gave no mark. It saved the answer and used no try.
 *  _waiting    Keymark has yet to mark this step; qtype_keymark\task\mark_waiting will ask again.
 *  _review     Why a teacher should look at the answer.
 *  _lang       The language that the student was working in, which the feedback keeps through a regrade.
 *
 * A teacher's manual grading step may also hold `teach`, which qtype_keymark\examples describes.
 *
 * @package    qbehaviour_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class qbehaviour_keymark extends question_behaviour {
    /** @var string The name of the behaviour that the quiz chose. */
    private string $mode;

    /** @var question_behaviour That behaviour. */
    private question_behaviour $inner;

    /** @var question_attempt_step[] During a regrade, the steps being replayed, by id. */
    private array $replayed = [];

    /**
     * Makes the wrapped behaviour.
     *
     * @param question_attempt $qa
     * @param string|self|null $preferredbehaviour An instance when regrading, or building on an earlier attempt.
     *     Null for a row of the response history.
     */
    public function __construct(question_attempt $qa, $preferredbehaviour) {
        parent::__construct($qa, $preferredbehaviour);
        $earlier = $preferredbehaviour instanceof self ? $preferredbehaviour : null;
        $this->mode = $earlier->mode ?? $preferredbehaviour ?? $qa->get_full_qa()->get_behaviour()->mode;
        $this->inner = question_engine::make_archetypal_behaviour($this->mode, $qa);
        if ($earlier && $earlier->qa->get_usage_id() == $qa->get_usage_id()) {
            foreach ($earlier->qa->get_step_iterator() as $step) {
                $this->replayed[$step->get_id()] = $step;
            }
        }
    }

    #[\Override]
    public function is_compatible_question(question_definition $question) {
        return $question instanceof qtype_keymark_question;
    }

    #[\Override]
    public function process_action(question_attempt_pending_step $pendingstep) {
        $original = $pendingstep->get_id() ? $this->replayed[$pendingstep->get_id()] ?? null : null;
        if ($original?->has_behaviour_var('comment')) {
            // Moodle drops a teacher's mark if the regrade has reopened the question, or now agrees with it.
            $pendingstep->set_state($original->get_state());
            $pendingstep->set_fraction($original->get_fraction());
            return question_attempt::KEEP;
        }
        $this->note_language($pendingstep, $original);
        if ($original?->has_behaviour_var('_unchecked')) {
            // It was no try at the time, and must not become one now.
            return $this->save_unchecked($pendingstep, $original->get_behaviour_var('_unchecked'));
        }

        $this->question->marker = fn(string $answer) => $this->mark($answer, $pendingstep);
        try {
            $status = $this->inner->process_action($pendingstep);
        } catch (not_marked $failure) {
            return $pendingstep->has_behaviour_var('finish')
                ? $this->finish_unmarked($pendingstep, $failure)
                : $this->save_unchecked($pendingstep, $failure->reason);
        } finally {
            $this->question->marker = null;
        }
        if ($status === question_attempt::DISCARD && $this->changes_example($pendingstep)) {
            // Moodle discards a manual grading step whose mark and comment are as they were.
            $pendingstep->set_fraction($this->qa->get_fraction());
            $pendingstep->set_state($this->qa->get_state()->corresponding_commented_state($this->qa->get_fraction()));
            return question_attempt::KEEP;
        }
        $unsure = $pendingstep->has_behaviour_var('_review');
        if ($unsure && $this->question->holdunsure && $pendingstep->get_state()->is_finished()) {
            $pendingstep->set_state(question_state::$needsgrading);
            $pendingstep->set_fraction(null);
        }
        return $status;
    }

    /**
     * Records the language in which an answer was given, since it may be marked in cron or on a teacher's page.
     *
     * @param question_attempt_step $step
     * @param question_attempt_step|null $original The step that it replays, in a regrade.
     */
    private function note_language(question_attempt_step $step, ?question_attempt_step $original): void {
        global $USER;
        $isown = $step->has_qt_var('answer') && $step->get_user_id() == $USER->id;
        $lang = $original?->get_behaviour_var('_lang') ?? ($isown ? current_language() : null);
        if ($lang) {
            $step->set_behaviour_var('_lang', $lang);
        }
    }

    /**
     * Whether a step makes the answer an example, changes that or withdraws it.
     *
     * @param question_attempt_step $step
     * @return bool
     */
    private function changes_example(question_attempt_step $step): bool {
        return $step->has_behaviour_var('comment') && $step->has_behaviour_var('teach')
            && $step->get_behaviour_var('teach') !== $this->qa->get_last_behaviour_var('teach', '');
    }

    /**
     * Marks an answer, and records the result in the step.
     *
     * @param string $answer
     * @param question_attempt_pending_step $step
     * @return float The fraction.
     */
    private function mark(string $answer, question_attempt_pending_step $step): float {
        // Finishing marks the last Check's answer again, which should need no second call.
        $result = result::find($this->qa->get_step_iterator(), $answer);
        $lang = $step->get_behaviour_var('_lang') ?? $this->qa->get_last_behaviour_var('_lang');
        try {
            $result ??= $this->question->mark($answer, $lang);
        } catch (not_marked $failure) {
            // A regrade that cannot reach Keymark keeps the mark it had, and is completed later.
            $result = $failure->is_temporary() ? result::find($this->replayed, $answer) : null;
            if (!$result) {
                throw $failure;
            }
            $step->set_behaviour_var('_waiting', 1);
        }
        $step->set_behaviour_var('_result', json_encode($result));
        if ($result->reviewreason) {
            $step->set_behaviour_var('_review', $result->reviewreason);
        }
        return $result->score;
    }

    /**
     * Saves the answer of a Check that gave no mark, using no try.
     *
     * @param question_attempt_pending_step $step
     * @param string $reason
     * @return bool Whether to keep the step.
     */
    private function save_unchecked(question_attempt_pending_step $step, string $reason): bool {
        if ($this->qa->get_state()->is_finished()) {
            return question_attempt::DISCARD;
        }
        $step->set_state(question_state::$todo);
        $step->set_fraction($this->qa->get_fraction()); // Adaptive mode's best mark so far.
        $step->set_behaviour_var('_unchecked', $reason);
        return question_attempt::KEEP;
    }

    /**
     * Finishes the question with no mark, for the scheduled task or a teacher to give one.
     *
     * @param question_attempt_pending_step $step
     * @param not_marked $failure
     * @return bool Whether to keep the step.
     */
    private function finish_unmarked(question_attempt_pending_step $step, not_marked $failure): bool {
        $step->set_state(question_state::$needsgrading);
        $step->set_fraction(null);
        $step->set_behaviour_var($failure->is_temporary() ? '_waiting' : '_review', $failure->reason);
        $step->set_new_response_summary($this->question->summarise_response($this->qa->get_last_qt_data()));
        return question_attempt::KEEP;
    }

    #[\Override]
    public function get_expected_data() {
        $expected = $this->inner->get_expected_data();
        if (isset($expected['comment']) && examples::can_teach($this->qa)) {
            $expected['teach'] = PARAM_RAW_TRIMMED;
        }
        return $expected;
    }

    #[\Override]
    public function get_state_string($showcorrectness) {
        $step = $this->qa->get_last_step();
        if ($step->has_behaviour_var('_unchecked')) {
            return get_string('unchecked', 'qbehaviour_keymark');
        }
        if ($step->get_state() == question_state::$needsgrading) {
            return get_string('waiting', 'qbehaviour_keymark');
        }
        return $this->inner->get_state_string($showcorrectness);
    }

    #[\Override]
    public function summarise_action(question_attempt_step $step) {
        if ($step->has_behaviour_var('_unchecked')) {
            $answer = $this->question->summarise_response($step->get_qt_data());
            return get_string('uncheckedaction', 'qbehaviour_keymark', $answer);
        }
        return $this->inner->summarise_action($step);
    }

    #[\Override]
    public function step_has_a_submitted_response($step) {
        return !$step->has_behaviour_var('_unchecked') && $this->inner->step_has_a_submitted_response($step);
    }

    // The rest is the wrapped behaviour's.

    /**
     * Passes on what the wrapped behaviour's renderer asks of it, such as get_adaptive_marks.
     *
     * @param string $name
     * @param array $arguments
     * @return mixed
     */
    public function __call(string $name, array $arguments) {
        return $this->inner->$name(...$arguments);
    }

    #[\Override]
    public function can_finish_during_attempt() {
        return $this->inner->can_finish_during_attempt();
    }

    #[\Override]
    public function get_renderer(moodle_page $page) {
        return $this->inner->get_renderer($page);
    }

    #[\Override]
    public function adjust_display_options(question_display_options $options) {
        $this->inner->adjust_display_options($options);
    }

    #[\Override]
    public function get_applicable_hint() {
        return $this->inner->get_applicable_hint();
    }

    #[\Override]
    public function get_min_fraction() {
        return $this->inner->get_min_fraction();
    }

    #[\Override]
    public function get_max_fraction() {
        return $this->inner->get_max_fraction();
    }

    #[\Override]
    public function get_correct_response() {
        return $this->inner->get_correct_response();
    }

    #[\Override]
    public function get_right_answer_summary() {
        return $this->inner->get_right_answer_summary();
    }

    #[\Override]
    public function get_resume_data() {
        return $this->inner->get_resume_data();
    }

    #[\Override]
    public function init_first_step(question_attempt_step $step, $variant) {
        $this->inner->init_first_step($step, $variant);
    }

    #[\Override]
    public function apply_attempt_state(question_attempt_step $step) {
        $this->inner->apply_attempt_state($step);
    }

    #[\Override]
    public function process_autosave(question_attempt_pending_step $pendingstep) {
        $this->note_language($pendingstep, null);
        return $this->inner->process_autosave($pendingstep);
    }
}
