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

namespace qtype_keymark;

use Firebase\JWT\JWT;
use mod_lti\local\ltiopenid\jwks_helper;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/filelib.php');

/**
 * Calls Keymark's API, signed with the site's LTI key. Nothing that names a user is sent.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class client {
    /** @var int Seconds that a call may take, unless the admin sets another limit. */
    public const DEFAULT_TIMEOUT = 10;

    /** @var int The API's limit on a request's body. */
    public const MAX_BYTES = 256000;

    /** @var string How the address of a Keymark tool ends. */
    private const LAUNCH_PATH = '/lti/launch';

    /** @var int Seconds without calls after a failure, so that finishing a long quiz waits for one timeout and not many. */
    private const PAUSE = 30;

    /** @var int When the last call failed. */
    private static int $failedat = 0;

    /** @var string Why it failed. */
    private static string $failure = '';

    /**
     * Lists the site's LTI 1.3 tools that could be Keymark.
     *
     * @return string[] By id.
     */
    public static function tool_choices(): array {
        global $DB;
        $choices = [];
        foreach ($DB->get_records('lti_types', ['ltiversion' => '1.3.0', 'course' => SITEID], 'name') as $tool) {
            if (str_ends_with($tool->baseurl, self::LAUNCH_PATH)) {
                $choices[$tool->id] = s("{$tool->name} ({$tool->tooldomain})");
            }
        }
        return $choices;
    }

    /**
     * Says why calls are paused.
     *
     * @return string|null Null if they are not.
     */
    public static function outage(): ?string {
        return time() < self::$failedat + self::PAUSE ? self::$failure : null;
    }

    /**
     * Makes one call.
     *
     * @param string $endpoint Under /api/v1.
     * @param array $body
     * @return array The reply.
     * @throws not_marked
     */
    public static function post(string $endpoint, array $body): array {
        global $DB;
        if ($outage = self::outage()) {
            throw new not_marked(not_marked::UNAVAILABLE, $outage);
        }
        $tool = $DB->get_record('lti_types', ['id' => (int) get_config('qtype_keymark', 'tool')]);
        if (!$tool) {
            throw self::pause(get_string('notool', 'qtype_keymark'));
        }
        $api = substr($tool->baseurl, 0, -strlen(self::LAUNCH_PATH)) . '/api/v1';
        $timeout = (int) get_config('qtype_keymark', 'timeout') ?: self::DEFAULT_TIMEOUT;

        $curl = new \curl();
        $curl->setHeader(['Content-Type: application/json', 'Authorization: Bearer ' . self::token($tool, $api)]);
        $reply = json_decode($curl->post("$api/$endpoint", self::encode($body), [
            'CURLOPT_TIMEOUT' => $timeout,
            'CURLOPT_CONNECTTIMEOUT' => $timeout,
            'CURLOPT_FOLLOWLOCATION' => false,
            'CURLOPT_SSL_VERIFYPEER' => true, // Moodle's default is not to.
        ]), true);

        $status = $curl->get_info()['http_code'] ?? 0;
        if ($status === 200 && !$curl->error && is_array($reply)) {
            return $reply;
        }
        $detail = $reply['error'] ?? ($curl->error ?: "HTTP $status");
        // These two are about this question or answer; anything else would fail for the next one too.
        throw in_array($status, [413, 422]) ? new not_marked(not_marked::REFUSED, $detail) : self::pause($detail);
    }

    /**
     * Gives the JSON that is sent for a body, or for part of one.
     *
     * @param array $body
     * @return string
     */
    public static function encode(array $body): string {
        return json_encode($body, JSON_UNESCAPED_UNICODE);
    }

    /**
     * Stops calls for a while.
     *
     * @param string $detail Why.
     * @return not_marked To be thrown.
     */
    private static function pause(string $detail): not_marked {
        self::$failedat = time();
        self::$failure = $detail;
        return new not_marked(not_marked::UNAVAILABLE, $detail);
    }

    /**
     * Signs a call. The same key signs launches, so the token has an audience and a type that no launch has.
     *
     * @param \stdClass $tool From lti_types.
     * @param string $api The audience.
     * @return string
     */
    private static function token(\stdClass $tool, string $api): string {
        global $CFG;
        $key = jwks_helper::get_private_key();
        $claims = ['iss' => $CFG->wwwroot, 'sub' => $tool->clientid, 'aud' => $api, 'iat' => time(), 'exp' => time() + 60];
        return JWT::encode($claims, $key['key'], 'RS256', $key['kid'], ['typ' => 'keymark-api+jwt']);
    }
}
