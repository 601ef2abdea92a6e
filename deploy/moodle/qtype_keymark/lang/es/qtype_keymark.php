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
 * The strings that students see, in Spanish. A language model wrote them.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['automatic'] = 'Responde con tus propias palabras. La corrección es automática; habla con tu docente si una nota no parece correcta.';
$string['modelansweris'] = 'Respuesta modelo: {$a}';
$string['overridden'] = 'Un docente ha puesto la nota. Los comentarios siguientes son automáticos y pueden no coincidir con ella.';
$string['pleaseanswer'] = 'Escribe una respuesta.';
$string['reason_code'] = 'Keymark no puede corregir código de programación.';
$string['reason_extra_claim'] = 'La respuesta incluye las ideas clave, pero también dice algo que podría ser incorrecto.';
$string['reason_formula'] = 'Keymark no puede corregir esta fórmula.';
$string['reason_language'] = 'La respuesta no está en el idioma de la pregunta, o Keymark no puede corregir ese idioma.';
$string['reason_refused'] = 'Keymark ha rechazado esta pregunta; el motivo consta en su registro de administración.';
$string['reason_too_long'] = 'La respuesta es demasiado larga para que Keymark la corrija.';
$string['reason_unavailable'] = 'No se ha podido conectar con Keymark. La respuesta se corregirá cuando vuelva a estar disponible.';
$string['reason_unsure'] = 'Keymark tiene dudas sobre esta nota.';
$string['uncheckedforteacher'] = 'Tu respuesta está guardada y no se ha gastado ningún intento. Reformúlala y vuelve a comprobarla, o déjala para que la corrija tu docente.';
$string['uncheckedoutage'] = 'Tu respuesta está guardada, pero ahora no se puede comprobar. No se ha gastado ningún intento. Vuelve a comprobarla en un momento, o termina el cuestionario y se corregirá más tarde.';
$string['unsure'] = 'El corrector automático tiene dudas con esta respuesta. Si la nota no parece correcta, habla con tu docente.';
$string['waitingforteacher'] = 'Tu respuesta está guardada. La corregirá un docente.';
$string['waitingoutage'] = 'Tu respuesta está guardada. La corrección automática no está disponible ahora; la nota aparecerá aquí cuando lo esté.';
