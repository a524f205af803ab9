package storage

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const (
	// s3Attempts rides out throttling, and still reports a dead endpoint within seconds.
	s3Attempts = 5
	// roleTimeout is spent in full on a machine outside AWS that has no keys.
	roleTimeout = 2 * time.Second
)

func connectS3(bucket string) (store, error) {
	profile := awsProfile()
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"])
	address := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"])
	switch {
	case address != "":
	case strings.HasPrefix(region, "cn-"):
		address = "https://s3." + region + ".amazonaws.com.cn"
	case strings.HasPrefix(region, "us-gov-"):
		address = "https://s3." + region + ".amazonaws.com"
	default:
		// The client finds the bucket's region, which need not be the user's.
		address, region = "https://s3.amazonaws.com", ""
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must look like https://host:port")
	}
	transport, err := s3Transport(cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"]))
	if err != nil {
		return nil, err
	}
	keys, err := awsCredentials()
	if err != nil {
		return nil, err
	}
	s := &s3Store{bucket: bucket, forbidOverwrite: forbidOverwriteHeader(endpoint.Hostname())}
	options := &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: region, Transport: addHeader{transport}, MaxRetries: s3Attempts}
	switch style := profile["addressing_style"]; {
	case style == "path":
		options.BucketLookup = minio.BucketLookupPath
	case style == "virtual" || s.forbidOverwrite != "":
		options.BucketLookup = minio.BucketLookupDNS
	}
	s.client, err = minio.NewCore(endpoint.Host, options)
	return s, err
}

// awsProfile returns the current profile's settings, with those under "s3 =" on top.
func awsProfile() map[string]string {
	home, _ := os.UserHomeDir()
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		return nil
	}
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if name != "default" || file.HasSection("profile default") {
		name = "profile " + name
	}
	settings := file.Section(name).KeysHash()
	for _, line := range file.Section(name).Key("s3").NestedValues() {
		key, value, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return settings
}

// awsCredentials returns the first of the usual sources that has keys, or none for a public bucket.
func awsCredentials() (*credentials.Credentials, error) {
	sources := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	hasRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if hasRole {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Timeout: replyTimeout}})
	} else if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Timeout: roleTimeout}})
	}
	for _, source := range sources {
		keys := credentials.New(source)
		value, err := keys.GetWithContext(nil)
		if err == nil && value.AccessKeyID != "" {
			return keys, nil
		}
		// A source that the user named must not give way to another identity. The library's
		// error may quote a line of the credentials file, so it is not shown.
		if _, isFile := source.(*credentials.FileAWSCredentials); isFile && err != nil && os.Getenv("AWS_PROFILE") != "" {
			return nil, fmt.Errorf("the AWS profile %q is missing or gives no keys", os.Getenv("AWS_PROFILE"))
		}
		if _, isRole := source.(*credentials.IAM); isRole && err != nil && hasRole {
			return nil, fmt.Errorf("the AWS role gives no keys: %w", err)
		}
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
}

func s3Transport(caBundle string) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	if caBundle == "" {
		return transport, nil
	}
	certificates, err := os.ReadFile(caBundle)
	if err != nil {
		return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
	}
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates)
	return transport, nil
}

// forbidOverwriteHeader names the header that OSS and COS take in place of If-None-Match.
func forbidOverwriteHeader(host string) string {
	switch {
	case strings.HasSuffix(host, ".aliyuncs.com"):
		return "x-oss-forbid-overwrite"
	case strings.HasSuffix(host, ".myqcloud.com"):
		return "x-cos-forbid-overwrite"
	}
	return ""
}

// addHeader sets the header that a request's context names, since the client sends only S3's own.
type addHeader struct{ http.RoundTripper }

type headerKey struct{}

func (a addHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	if name, ok := request.Context().Value(headerKey{}).(string); ok {
		request = request.Clone(request.Context())
		request.Header.Set(name, "true")
	}
	return a.RoundTripper.RoundTrip(request)
}
