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
 * The strings that students see, in French. A language model wrote them.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['automatic'] = 'Répondez avec vos propres mots. La correction est automatique ; adressez-vous à votre enseignant si une note semble fausse.';
$string['modelansweris'] = 'Réponse modèle : {$a}';
$string['overridden'] = 'Un enseignant a fixé la note. Le retour ci-dessous est automatique et peut s’en écarter.';
$string['pleaseanswer'] = 'Veuillez écrire une réponse.';
$string['reason_code'] = 'Keymark ne peut pas corriger du code informatique.';
$string['reason_extra_claim'] = 'La réponse contient les idées clés, mais dit aussi quelque chose qui pourrait être faux.';
$string['reason_formula'] = 'Keymark ne peut pas corriger cette formule.';
$string['reason_language'] = 'La réponse n’est pas dans la langue de la question, ou Keymark ne peut pas corriger cette langue.';
$string['reason_refused'] = 'Keymark a refusé cette question ; le journal de son administrateur en donne la raison.';
$string['reason_too_long'] = 'La réponse est trop longue pour que Keymark la corrige.';
$string['reason_unavailable'] = 'Keymark est injoignable. La réponse sera corrigée dès son retour.';
$string['reason_unsure'] = 'Keymark a un doute sur cette note.';
$string['uncheckedforteacher'] = 'Votre réponse est enregistrée et aucun essai n’a été utilisé. Reformulez-la et vérifiez de nouveau, ou laissez votre enseignant la corriger.';
$string['uncheckedoutage'] = 'Votre réponse est enregistrée, mais ne peut pas être vérifiée pour le moment. Aucun essai n’a été utilisé. Vérifiez de nouveau dans un instant, ou terminez le test et elle sera corrigée plus tard.';
$string['unsure'] = 'Le correcteur automatique a un doute sur cette réponse. Si la note semble fausse, adressez-vous à votre enseignant.';
$string['waitingforteacher'] = 'Votre réponse est enregistrée. Un enseignant la corrigera.';
$string['waitingoutage'] = 'Votre réponse est enregistrée. La correction automatique n’est pas disponible pour le moment ; la note apparaîtra ici dès qu’elle le sera.';
