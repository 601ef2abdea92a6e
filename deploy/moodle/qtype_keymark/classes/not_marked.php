<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark;

/** Keymark gave no mark. This is never to be read as a zero. */
class not_marked extends \moodle_exception {
    public const UNAVAILABLE = 'unavailable';
    public const REFUSED = 'refused';

    /**
     * @param string $reason One of the constants, or the API's review_reason for text that it cannot judge.
     * @param string $detail For staff, not for students.
     */
    public function __construct(public readonly string $reason, public readonly string $detail = '') {
        parent::__construct('notmarked', 'qtype_keymark', '', $detail ?: $reason);
    }

    /** Whether asking again later could give a mark. Otherwise the answer is for a teacher. */
    public function is_temporary(): bool {
        return $this->reason === self::UNAVAILABLE;
    }
}
