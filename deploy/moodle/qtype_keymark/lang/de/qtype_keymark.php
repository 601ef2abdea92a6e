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
 * The strings that students see, in German. A language model wrote them.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['automatic'] = 'Antworten Sie in eigenen Worten. Die Bewertung ist automatisch; fragen Sie Ihre Lehrkraft, wenn eine Punktzahl falsch erscheint.';
$string['modelansweris'] = 'Musterlösung: {$a}';
$string['overridden'] = 'Eine Lehrkraft hat die Punktzahl festgelegt. Die folgende Rückmeldung ist automatisch und kann davon abweichen.';
$string['pleaseanswer'] = 'Bitte schreiben Sie eine Antwort.';
$string['reason_code'] = 'Keymark kann keinen Programmcode bewerten.';
$string['reason_extra_claim'] = 'Die Antwort enthält die Kernaussagen, sagt aber auch etwas, das falsch sein könnte.';
$string['reason_formula'] = 'Keymark kann diese Formel nicht bewerten.';
$string['reason_language'] = 'Die Antwort ist nicht in der Sprache der Frage verfasst, oder Keymark kann diese Sprache nicht bewerten.';
$string['reason_refused'] = 'Keymark hat diese Frage abgelehnt; der Grund steht im Protokoll der Administration.';
$string['reason_too_long'] = 'Die Antwort ist zu lang, als dass Keymark sie bewerten könnte.';
$string['reason_unavailable'] = 'Keymark war nicht erreichbar. Die Antwort wird bewertet, sobald es wieder verfügbar ist.';
$string['reason_unsure'] = 'Keymark ist bei dieser Punktzahl unsicher.';
$string['uncheckedforteacher'] = 'Ihre Antwort ist gespeichert und hat keinen Versuch gekostet. Formulieren Sie sie um und prüfen Sie erneut, oder überlassen Sie die Bewertung Ihrer Lehrkraft.';
$string['uncheckedoutage'] = 'Ihre Antwort ist gespeichert, kann aber gerade nicht geprüft werden. Das hat keinen Versuch gekostet. Prüfen Sie gleich noch einmal, oder beenden Sie den Test; dann wird sie später bewertet.';
$string['unsure'] = 'Die automatische Bewertung ist bei dieser Antwort unsicher. Wenn die Punktzahl falsch erscheint, fragen Sie Ihre Lehrkraft.';
$string['waitingforteacher'] = 'Ihre Antwort ist gespeichert. Eine Lehrkraft wird sie bewerten.';
$string['waitingoutage'] = 'Ihre Antwort ist gespeichert. Die automatische Bewertung ist gerade nicht verfügbar; die Punktzahl erscheint hier, sobald sie es wieder ist.';
