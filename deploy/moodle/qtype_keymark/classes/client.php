<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark;

use Firebase\JWT\JWT;
use mod_lti\local\ltiopenid\jwks_helper;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/filelib.php');

/** Calls Keymark's API, signed with the site's LTI key. Nothing that names a user is sent. */
class client {
    public const DEFAULT_TIMEOUT = 10;
    private const LAUNCH_PATH = '/lti/launch';

    /** Seconds without calls after a failure, so that finishing a long quiz waits for one timeout and not many. */
    private const PAUSE = 30;

    private static int $failedat = 0;
    private static string $failure = '';

    /** @return string[] The site's LTI 1.3 tools that could be Keymark, by id. */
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

    /** Why calls are paused, or null if they are not. */
    public static function outage(): ?string {
        return time() < self::$failedat + self::PAUSE ? self::$failure : null;
    }

    /** @throws not_marked */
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
        $reply = json_decode($curl->post("$api/$endpoint", json_encode($body, JSON_UNESCAPED_UNICODE), [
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

    private static function pause(string $detail): not_marked {
        self::$failedat = time();
        self::$failure = $detail;
        return new not_marked(not_marked::UNAVAILABLE, $detail);
    }

    /** The same key signs launches, so the token has an audience and a type that no launch has. */
    private static function token(\stdClass $tool, string $api): string {
        global $CFG;
        $key = jwks_helper::get_private_key();
        $claims = ['iss' => $CFG->wwwroot, 'sub' => $tool->clientid, 'aud' => $api, 'iat' => time(), 'exp' => time() + 60];
        return JWT::encode($claims, $key['key'], 'RS256', $key['kid'], ['typ' => 'keymark-api+jwt']);
    }
}
