<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

defined('MOODLE_INTERNAL') || die();

class backup_qtype_keymark_plugin extends backup_qtype_extrafields_plugin {
}
