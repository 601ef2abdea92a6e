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
 * Upgrade steps.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

/**
 * Brings the table of an earlier release up to date.
 *
 * @param int $oldversion The version that was installed.
 * @return bool
 */
function xmldb_qtype_keymark_upgrade($oldversion) {
    global $DB;
    $manager = $DB->get_manager();

    if ($oldversion < 2027010200) {
        $table = new xmldb_table('qtype_keymark_options');
        $fields = [
            new xmldb_field('pointgroups', XMLDB_TYPE_TEXT, null, null, null, null, null, 'keypoints'),
            new xmldb_field('inorder', XMLDB_TYPE_INTEGER, '1', null, XMLDB_NOTNULL, null, '0', 'needed'),
            new xmldb_field('allornothing', XMLDB_TYPE_INTEGER, '1', null, XMLDB_NOTNULL, null, '0', 'inorder'),
            new xmldb_field('reading', XMLDB_TYPE_TEXT, null, null, null, null, null, 'allornothing'),
        ];
        foreach ($fields as $field) {
            if (!$manager->field_exists($table, $field)) {
                $manager->add_field($table, $field);
            }
        }
        upgrade_plugin_savepoint(true, 2027010200, 'qtype', 'keymark');
    }

    if ($oldversion < 2027010202) {
        $table = new xmldb_table('qtype_keymark_options');
        $field = new xmldb_field('language', XMLDB_TYPE_CHAR, '10', null, null, null, null, 'holdunsure');
        if (!$manager->field_exists($table, $field)) {
            $manager->add_field($table, $field);
        }
        upgrade_plugin_savepoint(true, 2027010202, 'qtype', 'keymark');
    }
    return true;
}
