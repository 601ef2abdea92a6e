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
 * Keymark gave no mark. This is never to be read as a zero.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class not_marked extends \moodle_exception {
    /** @var string Keymark could not be reached, or was too slow. */
    public const UNAVAILABLE = 'unavailable';

    /** @var string Keymark refused this question or answer. */
    public const REFUSED = 'refused';

    /**
     * Says why there is no mark.
     *
     * @param string $reason
     * @param string $detail
     */
    public function __construct(
        /** @var string One of the constants, or the API's review_reason for text that it cannot judge. */
        public readonly string $reason,
        /** @var string For staff, not for students. */
        public readonly string $detail = '',
    ) {
        parent::__construct('notmarked', 'qtype_keymark', '', $detail ?: $reason);
    }

    /**
     * Whether asking again later could give a mark. Otherwise the answer is for a teacher.
     *
     * @return bool
     */
    public function is_temporary(): bool {
        return $this->reason === self::UNAVAILABLE;
    }
}
