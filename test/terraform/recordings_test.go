package terraform_test

// recording describes a configuration's requests.jsonl.
type recording struct {
	// step2 and destroy are the lines, from 1, on which those runs start.
	step2, destroy int
	// ids says what each recorded ID stands for, in the words of replay.learn.
	ids map[string]string
}

func recordings() map[string]recording {
	return map[string]recording{
		"minimal": {4, 5, map[string]string{
			"kp6xCKBAjshigj5":      "app minimal",
			"kp6xCKBAjshigj5-6yTT": "container minimal/web",
		}},
		"import-zone": {6, 7, map[string]string{
			"3sj3LnMSShLPqdS":                "app import-zone",
			"3sj3LnMSShLPqdS-www-l6Uis6OYya": "endpoint import-zone/www",
			"5000001":                        "zone import-zone/www",
			"mc-d0fy5gvucf":                  "zone name import-zone/www",
		}},
		"blue-green": {19, 20, map[string]string{
			"5j6GkQ8Mk46072k":                "app shop-blue",
			"5j6GkQ8Mk46072k-www-A9662cEAHS": "endpoint shop-blue/www",
			"5000002":                        "zone shop-blue/www",
			"iiUeXUv0KJ8UlbD":                "app shop-green",
			"iiUeXUv0KJ8UlbD-www-6W4Tmv7SQ1": "endpoint shop-green/www",
			"5000005":                        "zone shop-green/www",
			"mc-0xp7xsmqq2":                  "zone name shop-green/www",
			"5000010":                        "zone shop-front",
			"5000001":                        "DNS zone example.test",
			"5000008":                        "record preview",
			"5000012":                        "record shop",
		}},
		"everything": {5, 7, map[string]string{
			"5000001":              "registry GitHub",
			"Btn2AHjkYfP5rzd":      "app everything",
			"Btn2AHjkYfP5rzd-4LLf": "container everything/api",
			"Btn2AHjkYfP5rzd-ve9s": "container everything/store",
		}},
		"ttl-zero": {8, 10, map[string]string{
			"5000001": "DNS zone shop.example",
			"5000002": "record note",
		}},
		"storage-and-database": {9, 11, map[string]string{
			"db_01MAVQEDQ2327VGFJ18G0VEGVV":                                "database",
			"http://127.0.0.1:28669/libsql/db_01MAVQEDQ2327VGFJ18G0VEGVV/": "database URL",
			"5000001":           "storage zone",
			"RECORDED-PASSWORD": "storage password",
			"IWwOVolYbuFVEPi":   "app shop",
		}},
		"gallery": {19, 23, map[string]string{
			"db_01MAVR0MCFZRFWM2484X7MFVPB":                                "database",
			"http://127.0.0.1:28669/libsql/db_01MAVR0MCFZRFWM2484X7MFVPB/": "database URL",
			"RECORDED-TOKEN":                       "database token",
			"5000001":                              "storage zone",
			"127.0.0.1:18443":                      "storage host",
			"RECORDED-PASSWORD":                    "storage password",
			"pLY09BAnmiK3Orh":                      "app gallery",
			"5000004":                              "zone gallery/www",
			"5000002":                              "zone gallery-media",
			"66c0bd0c-8085-40a5-a4bf-ec3f44cb4531": "rule",
		}},
	}
}
