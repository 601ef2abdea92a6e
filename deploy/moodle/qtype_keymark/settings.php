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

/**
 * The admin's settings.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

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
