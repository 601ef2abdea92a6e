<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark\privacy;

use core_privacy\local\metadata\collection;
use core_privacy\local\request\writer;

/** Answers and feedback are question attempt steps, which the question subsystem exports and deletes. */
class provider implements
    \core_privacy\local\metadata\provider,
    \core_privacy\local\request\user_preference_provider {

    /** Moodle remembers these from a teacher's last question, as defaults for the next. */
    private const PREFERENCES = ['defaultmark', 'penalty'];

    public static function get_metadata(collection $collection): collection {
        foreach (self::PREFERENCES as $name) {
            $collection->add_user_preference("qtype_keymark_$name", "privacy:preference:$name");
        }
        return $collection
            ->add_external_location_link('keymark', ['answer' => 'privacy:metadata:answer'], 'privacy:metadata:keymark')
            ->add_subsystem_link('core_question', [], 'privacy:metadata:question');
    }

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
