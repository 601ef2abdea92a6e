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
 * The strings that students see, in Brazilian Portuguese. A language model wrote them.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['automatic'] = 'Responda com suas próprias palavras. A correção é automática; fale com seu professor se uma nota parecer errada.';
$string['modelansweris'] = 'Resposta modelo: {$a}';
$string['overridden'] = 'Um professor definiu a nota. O feedback abaixo é automático e pode não coincidir com ela.';
$string['pleaseanswer'] = 'Escreva uma resposta.';
$string['reason_code'] = 'O Keymark não consegue corrigir código de programação.';
$string['reason_extra_claim'] = 'A resposta inclui as ideias-chave, mas também diz algo que pode estar errado.';
$string['reason_formula'] = 'O Keymark não consegue corrigir esta fórmula.';
$string['reason_language'] = 'A resposta não está no idioma da pergunta, ou o Keymark não consegue corrigir esse idioma.';
$string['reason_refused'] = 'O Keymark recusou esta pergunta; o administrador pode ver o motivo.';
$string['reason_too_long'] = 'A resposta é longa demais para o Keymark corrigir.';
$string['reason_unavailable'] = 'O Keymark está inacessível. A resposta será corrigida quando voltar a estar disponível.';
$string['reason_unsure'] = 'O Keymark está em dúvida sobre esta nota.';
$string['uncheckedforteacher'] = 'Sua resposta está salva e nenhuma tentativa foi gasta. Reformule-a e verifique novamente, ou deixe-a para seu professor corrigir.';
$string['uncheckedoutage'] = 'Sua resposta está salva, mas não pode ser verificada agora. Nenhuma tentativa foi gasta. Verifique novamente em breve, ou termine o questionário e ela será corrigida mais tarde.';
$string['unsure'] = 'O corretor automático está em dúvida sobre esta resposta. Se a nota parecer errada, fale com seu professor.';
$string['waitingforteacher'] = 'Sua resposta está salva. Um professor vai corrigi-la.';
$string['waitingoutage'] = 'Sua resposta está salva. A correção automática não está disponível agora; a nota aparecerá aqui quando estiver.';
