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

namespace qtype_keymark\privacy;

use core_privacy\local\metadata\collection;
use core_privacy\local\request\writer;

/**
 * Answers, feedback and examples are question attempt steps, which the question subsystem exports and deletes.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class provider implements \core_privacy\local\metadata\provider, \core_privacy\local\request\user_preference_provider {
    /** @var string[] Moodle remembers these from a teacher's last question, as defaults for the next. */
    private const PREFERENCES = ['defaultmark', 'penalty'];

    #[\Override]
    public static function get_metadata(collection $collection): collection {
        foreach (self::PREFERENCES as $name) {
            $collection->add_user_preference("qtype_keymark_$name", "privacy:preference:$name");
        }
        $sent = ['answer' => 'privacy:metadata:answer', 'locale' => 'privacy:metadata:locale'];
        return $collection
            ->add_external_location_link('keymark', $sent, 'privacy:metadata:keymark')
            ->add_subsystem_link('core_question', [], 'privacy:metadata:question');
    }

    #[\Override]
    public static function export_user_preferences(int $userid) {
        foreach (self::PREFERENCES as $name) {
            $value = get_user_preferences("qtype_keymark_$name", null, $userid);
            if ($value !== null) {
                $description = get_string("privacy:preference:$name", 'qtype_keymark');
                writer::export_user_preference('qtype_keymark', $name, $value, $description);
            }
        }
    }
}
