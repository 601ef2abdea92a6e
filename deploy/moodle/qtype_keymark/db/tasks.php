<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

defined('MOODLE_INTERNAL') || die();

$tasks = [
    [
        'classname' => \qtype_keymark\task\mark_waiting::class,
        'blocking' => 0,
        'minute' => '*',
        'hour' => '*',
        'day' => '*',
        'month' => '*',
        'dayofweek' => '*',
    ],
];
