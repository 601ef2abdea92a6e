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
 * Keymark's mark and feedback for one answer, as stored in an attempt step.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class result {
    /**
     * The parameters' names are the keys of the stored JSON.
     *
     * @param string $answerhash
     * @param float $score
     * @param string|null $reviewreason
     * @param string[] $feedback
     * @param string $rubricversion
     * @param string $modelversion
     */
    public function __construct(
        /** @var string Which answer it is for. */
        public readonly string $answerhash,
        /** @var float From 0 to 1. */
        public readonly float $score,
        /** @var string|null Why a teacher should look at it. */
        public readonly ?string $reviewreason,
        /** @var string[] HTML, by reveal level. */
        public readonly array $feedback,
        /** @var string The API's name for the rubric and its examples. */
        public readonly string $rubricversion,
        /** @var string The API's name for the model. */
        public readonly string $modelversion,
    ) {
    }

    /**
     * Takes what is to be stored from the API's reply.
     *
     * @param string $answer
     * @param array $reply
     * @return self
     */
    public static function from_reply(string $answer, array $reply): self {
        return new self(
            sha1($answer),
            $reply['score'],
            $reply['needs_review'] ? $reply['review_reason'] ?? 'unsure' : null,
            $reply['feedback'],
            $reply['rubric_version'],
            $reply['model_version'],
        );
    }

    /**
     * Gives the result that a step holds.
     *
     * @param \question_attempt_step $step
     * @return self|null
     */
    public static function from_step(\question_attempt_step $step): ?self {
        $stored = $step->get_behaviour_var('_result');
        return $stored ? new self(...json_decode($stored, true)) : null;
    }

    /**
     * Looks for an answer's result among steps.
     *
     * @param iterable $steps Of question_attempt_step.
     * @param string $answer
     * @return self|null
     */
    public static function find(iterable $steps, string $answer): ?self {
        foreach ($steps as $step) {
            $result = self::from_step($step);
            if ($result?->answerhash === sha1($answer)) {
                return $result;
            }
        }
        return null;
    }
}
