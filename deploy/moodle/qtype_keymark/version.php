<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

defined('MOODLE_INTERNAL') || die();

$plugin->component = 'qtype_keymark';
$plugin->version = 2027010100;
$plugin->release = '0.1.0';
$plugin->requires = 2024100700; // Moodle 4.5.
$plugin->maturity = MATURITY_BETA;
$plugin->dependencies = ['qbehaviour_keymark' => 2027010100, 'mod_lti' => ANY_VERSION, 'mod_quiz' => ANY_VERSION];
