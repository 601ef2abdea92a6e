<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

defined('MOODLE_INTERNAL') || die();

/** Not archetypal: teachers never choose it. Keymark questions wrap it around the quiz's own behaviour. */
class qbehaviour_keymark_type extends question_behaviour_type {
}
