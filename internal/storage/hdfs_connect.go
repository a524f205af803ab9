package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

const (
	dialTimeout = 10 * time.Second
	// replyTimeout is Hadoop's own limit on a silent server.
	replyTimeout = time.Minute
	nameNodePort = "8020"
)

// connectHDFS connects to a NameNode or name service, or with no host to fs.defaultFS.
func connectHDFS(host string) (store, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, err
	}
	options, err := hdfsOptions(conf, host)
	if err != nil {
		return nil, err
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, hdfsError(err)
	}
	defaults, err := client.ServerDefaults()
	// After a NameNode that hangs up, the client turns to the next one only at its next call.
	for tried := 1; err != nil && tried < len(options.Addresses); tried++ {
		defaults, err = client.ServerDefaults()
	}
	if err != nil {
		_ = client.Close()
		return nil, hdfsError(err)
	}
	return &hdfsStore{
		client:      client,
		replication: int(setting(conf, "dfs.replication", 10, int64(defaults.Replication))),
		blockSize:   defaults.BlockSize,
		umask:       fs.FileMode(setting(conf, "fs.permissions.umask-mode", 8, 0o022)),
	}, nil
}

func setting(conf hadoopconf.HadoopConf, name string, base int, otherwise int64) int64 {
	if value, err := strconv.ParseInt(strings.TrimSpace(conf[name]), base, 32); err == nil {
		return value
	}
	return otherwise
}

func hdfsOptions(conf hadoopconf.HadoopConf, host string) (options hdfs.ClientOptions, err error) {
	options = hdfs.ClientOptionsFromConf(conf)
	if service := conf.NamenodesForNameservice(host); service != nil {
		options.Addresses = service
	} else if host != "" {
		options.Addresses = []string{host}
	}
	if len(options.Addresses) == 0 {
		return options, errors.New("no NameNode is known; write hdfs://HOST:PORT/path, or set HADOOP_CONF_DIR")
	}
	for i, address := range options.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			options.Addresses[i] = address + ":" + nameNodePort
		}
	}
	dial := (&net.Dialer{Timeout: dialTimeout}).DialContext
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = replyTimeout, replyTimeout
	options.DatanodeRecovery = true

	if options.Token, err = delegationToken(host, options.Addresses); err != nil || options.Token != nil {
		return options, err
	}
	if options.KerberosClient != nil {
		if options.KerberosClient, err = kerberosTicket(); err != nil {
			return options, fmt.Errorf("the cluster needs a Kerberos ticket in a file; run kinit with KRB5CCNAME=FILE:path (%w)", err)
		}
		return options, nil
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User != "" {
		return options, nil
	}
	current, err := user.Current()
	if err != nil {
		return options, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
	}
	options.User = current.Username
	return options, nil
}

// delegationToken returns this cluster's token, or nil. YARN gives every container a token file,
// which has no HDFS token where the cluster is not secured, and several where a job spans clusters.
func delegationToken(host string, addresses []string) (*hdfs.Token, error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return nil, nil
	}
	stored, err := hdfs.LoadCredentialsFile(file)
	if err != nil {
		return nil, fmt.Errorf("HADOOP_TOKEN_FILE_LOCATION: %w", err)
	}
	var chosen *hdfs.Token
	for _, alias := range slices.Sorted(maps.Keys(stored.Tokens)) {
		token := stored.Tokens[alias]
		isNamed := token.Service == "ha-hdfs:"+host || slices.Contains(addresses, token.Service)
		if token.Kind == hdfs.HDFSDelegationTokenKind && (chosen == nil || isNamed) {
			chosen = token
		}
	}
	return chosen, nil
}

func kerberosTicket() (*kerberos.Client, error) {
	path := cmp.Or(os.Getenv("KRB5CCNAME"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid()))
	cache, err := credentials.LoadCCache(strings.TrimPrefix(path, "FILE:"))
	if err != nil {
		return nil, err
	}
	realms, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	// The rest of the file is usable where some directive is not supported.
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, err
	}
	return kerberos.NewFromCCache(cache, realms)
}
