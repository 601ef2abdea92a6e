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

use core_collator;

/**
 * The languages that a question can state.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class languages {
    /** @var string The codes that Keymark marks. It writes them into the zip, so the form needs no call. */
    private const CODES = __DIR__ . '/../languages.json';

    /**
     * Lists those that Keymark marks, or all that Moodle knows if the plugin was copied from its source folder.
     *
     * @return string[] Moodle's names in the user's language, in order, by ISO 639-1 code.
     */
    public static function choices(): array {
        $names = get_string_manager()->get_list_of_languages();
        if (is_readable(self::CODES)) {
            $names = array_intersect_key($names, array_flip(json_decode(file_get_contents(self::CODES))));
        }
        core_collator::asort($names);
        return $names;
    }
}
