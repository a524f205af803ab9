package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"logkiln/internal/loggen"
)

// clickJob times the dashboard's answer to a click that sets a filter. `report` on the raw log checks it.
func clickJob(name, where string) job {
	clicks := 0
	click := contender{name: "logkiln", answer: keptRows, run: func(t *trial) (cost, error) {
		// The server answers an equal request from its cache, so each has another space.
		clicks++
		start := time.Now()
		err := t.download(t.values["url"]+"api/report?where="+url.QueryEscape(where+strings.Repeat(" ", clicks)), t.out)
		return cost{Wall: time.Since(start).Seconds()}, err
	}}
	afresh := logkiln(`report {in} --where "` + where + `"`).called("`report` on the log")
	afresh.answer = keptRows
	return job{
		name: name, title: "every panel of `serve` on 10 million rows, after a click on `" + where + "`",
		input:  generated("combined-10m.log", "combined", loggen.Options{Lines: 10_000_000}),
		output: ".json", goals: []goal{underSeconds(1)}, start: startServe, logkiln: click, rivals: []contender{afresh},
	}
}

// startServe returns once the dashboard has read the input, and sets {url}.
func startServe(b *bench, values map[string]string) (stop func(), err error) {
	server := exec.CommandContext(b.ctx, b.binary, "serve", values["in"], "--listen", "127.0.0.1:0")
	var complaints strings.Builder
	server.Stderr = &complaints
	printed, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	stop = func() {
		_ = server.Process.Kill() // fails only if it has ended
		_ = server.Wait()
	}
	line, err := bufio.NewReader(printed).ReadString('\n')
	if values["url"] = strings.TrimSpace(line); err == nil {
		err = b.download(values["url"]+"api/report", os.DevNull)
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("logkiln serve did not start: %w: %s", err, complaints.String())
	}
	return stop, nil
}

func (b *bench) download(address, path string) error {
	request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: b.timeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", address, response.Status, body)
	}
	return os.WriteFile(path, body, 0o644)
}
