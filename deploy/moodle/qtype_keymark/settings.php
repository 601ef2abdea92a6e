<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

use qtype_keymark\client;

defined('MOODLE_INTERNAL') || die();

if ($ADMIN->fulltree) {
    $settings->add(new admin_setting_configselect(
        'qtype_keymark/tool',
        get_string('tool', 'qtype_keymark'),
        get_string('tool_desc', 'qtype_keymark'),
        0,
        fn() => [0 => get_string('none')] + client::tool_choices(),
    ));
    $settings->add(new admin_setting_configtext(
        'qtype_keymark/timeout',
        get_string('timeout', 'qtype_keymark'),
        get_string('timeout_desc', 'qtype_keymark'),
        client::DEFAULT_TIMEOUT,
        '/^[1-9][0-9]?$/',
        4,
    ));
}
