<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qbehaviour_keymark\privacy;

/** What the behaviour records is step data, which the question subsystem exports and deletes. */
class provider implements \core_privacy\local\metadata\null_provider {
    public static function get_reason(): string {
        return 'privacy:metadata';
    }
}
