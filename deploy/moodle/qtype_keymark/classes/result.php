<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark;

/** Keymark's mark and feedback for one answer, as stored in an attempt step. */
class result {
    /** @param string[] $feedback HTML, by reveal level. */
    public function __construct(
        public readonly string $answerhash,
        public readonly float $score,
        public readonly ?string $reviewreason,
        public readonly array $feedback,
        public readonly string $rubricversion,
        public readonly string $modelversion,
    ) {
    }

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

    public static function from_step(\question_attempt_step $step): ?self {
        $stored = $step->get_behaviour_var('_result');
        return $stored ? new self(...json_decode($stored, true)) : null;
    }

    /** @param iterable<\question_attempt_step> $steps */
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
