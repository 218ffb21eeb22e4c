package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// s3Settings say which server to ask, and as whom.
type s3Settings struct {
	endpoint *url.URL
	// region is "" on AWS, where each bucket is asked for its own.
	region string
	keys   *credentials.Credentials
	// keysFrom says where the keys were found; it is "" if there are none.
	keysFrom string
}

func readS3Settings(config Config) (s3Settings, error) {
	env := config.Getenv
	profile, err := readProfile(env)
	if err != nil {
		return s3Settings{}, err
	}
	var settings s3Settings
	region := cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION"), profile.values["region"])
	endpoint := cmp.Or(env("AWS_ENDPOINT_URL_S3"), env("AWS_ENDPOINT_URL"), profile.values["endpoint_url"])
	switch {
	case endpoint != "":
		settings.region = cmp.Or(region, "us-east-1")
	case strings.HasPrefix(region, "cn-"):
		endpoint = "https://s3." + region + ".amazonaws.com.cn"
	case strings.HasPrefix(region, "us-gov-"):
		endpoint = "https://s3." + region + ".amazonaws.com"
	default:
		endpoint = "https://s3.amazonaws.com"
	}
	settings.endpoint, err = url.Parse(endpoint)
	if err != nil || !IsWeb(endpoint) || settings.endpoint.Host == "" || settings.endpoint.User != nil || strings.Trim(settings.endpoint.Path, "/") != "" {
		return s3Settings{}, errors.New("the S3 endpoint (AWS_ENDPOINT_URL, or endpoint_url in the profile) must look like https://host or http://host:9000")
	}
	settings.keys, settings.keysFrom, err = findKeys(config, profile, region)
	return settings, err
}

func findKeys(config Config, profile awsProfile, region string) (keys *credentials.Credentials, from string, err error) {
	env := config.Getenv
	pair := func(from string, get func(string) string, id, secret, token string) (*credentials.Credentials, string, error) {
		if get(id) == "" || get(secret) == "" {
			return nil, "", fmt.Errorf("%s must set both %s and %s", from, id, secret)
		}
		return credentials.NewStaticV4(get(id), get(secret), get(token)), from, nil
	}
	inProfile := func(name string) string { return profile.values[name] }
	from = fmt.Sprintf("the AWS profile %q", profile.name)
	switch {
	case config.AWSCredentials != "":
		file, err := readINI(config.AWSCredentials)
		if err != nil {
			return nil, "", errors.New("--aws-credentials: " + err.Error()) // Not wrapped: it is not the object that is missing.
		}
		inFile := func(name string) string {
			return cmp.Or(file.Section("").Key(name).Value(), file.Section("default").Key(name).Value())
		}
		return pair(config.AWSCredentials, inFile, "access_key", "secret_key", "access_token")
	case env("AWS_ACCESS_KEY_ID") != "" || env("AWS_SECRET_ACCESS_KEY") != "":
		return pair("the environment", env, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	case inProfile("role_arn") != "":
		return nil, "", fmt.Errorf(`%s assumes a role, which flow leaves to the aws program: first run eval "$(aws configure export-credentials --format env)"`, from)
	case inProfile("aws_access_key_id") != "" || inProfile("aws_secret_access_key") != "":
		return pair(from, inProfile, "aws_access_key_id", "aws_secret_access_key", "aws_session_token")
	case inProfile("credential_process") != "" || inProfile("sso_role_name") != "":
		return credentials.NewFileAWSCredentials("", profile.name), from, nil
	// The metadata service is asked only on request: anywhere but on EC2 its address is somebody else's, or silent.
	case env("AWS_WEB_IDENTITY_TOKEN_FILE")+env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+env("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "",
		strings.EqualFold(env("AWS_EC2_METADATA_DISABLED"), "false"):
		return credentials.New(&credentials.IAM{Region: region}), "this machine's role", nil
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), "", nil
}

// awsProfile is one profile's section of ~/.aws/config, with that of ~/.aws/credentials over it.
type awsProfile struct {
	name   string
	values map[string]string
}

func readProfile(env func(string) string) (awsProfile, error) {
	profile := awsProfile{cmp.Or(env("AWS_PROFILE"), env("AWS_DEFAULT_PROFILE"), "default"), map[string]string{}}
	found := profile.name == "default"
	for _, source := range [][2]string{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := env(source[0])
		if home := env("HOME"); path == "" && home != "" {
			path = filepath.Join(home, ".aws", source[1])
		}
		file, err := readINI(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return profile, err
		}
		for _, title := range []string{profile.name, "profile " + profile.name} {
			if section, err := file.GetSection(title); err == nil {
				found = true
				for _, key := range section.Keys() {
					profile.values[key.Name()] = key.Value()
				}
			}
		}
	}
	if !found {
		return profile, fmt.Errorf("the AWS profile %q is in neither ~/.aws/config nor ~/.aws/credentials", profile.name)
	}
	return profile, nil
}

func readINI(path string) (*ini.File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, SkipUnrecognizableLines: true, SpaceBeforeInlineComment: true, AllowNestedValues: true,
	}, text)
	if err != nil {
		// The library's error quotes the line, which may hold a key.
		return nil, fmt.Errorf("%s is not a file of [section] and name = value lines", path)
	}
	return file, nil
}
