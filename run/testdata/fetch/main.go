// Fetch gets a URL through the proxy with GITHUB_TOKEN, trusting what Go trusts by default.
package main

import (
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
)

func main() {
	// Package http would not ask the proxy for loopback.
	proxy, _ := url.Parse(os.Getenv("HTTPS_PROXY"))
	request, _ := http.NewRequest(http.MethodGet, os.Args[1], nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("GITHUB_TOKEN"))
	response, err := (&http.Transport{Proxy: http.ProxyURL(proxy)}).RoundTrip(request)
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(os.Stdout, response.Body)
}
