<?php
// Deploys an app with PHP's curl, and visits it.
function request(string $method, string $url, ?string $body = null): array
{
    $curl = curl_init($url);
    curl_setopt_array($curl, [
        CURLOPT_CUSTOMREQUEST => $method,
        CURLOPT_RETURNTRANSFER => true,
        CURLOPT_HTTPHEADER => ['AccessKey: ' . getenv('BUNNYNET_API_KEY'), 'Content-Type: application/json'],
    ] + ($body === null ? [] : [CURLOPT_POSTFIELDS => $body]));
    $answer = curl_exec($curl);
    if ($answer === false) {
        throw new Exception(curl_error($curl));
    }
    return [json_decode($answer, true), curl_getinfo($curl, CURLINFO_RESPONSE_CODE)];
}

$apps = 'https://api.bunny.net/mc/apps';
$id = request('POST', $apps, file_get_contents('app.json'))[0]['id'];
request('PATCH', "$apps/$id", '{"name": "renamed"}');
do {
    [$app] = request('GET', "$apps/$id");
} while ($app['status'] !== 'active');

$url = 'https://' . $app['containerTemplates'][0]['endpoints'][0]['publicHost'];
echo $app['name'], " $url ", request('GET', $url)[1], "\n";
