#include "userspace/net/curl_handle.h"

#include <openssl/ssl.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <new>

#include "userspace/base/name_services.h"

namespace cairn {
namespace {

constexpr const char* kCertificateBundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch, Alpine
    "/etc/pki/tls/certs/ca-bundle.crt",    // RHEL, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Alpine's base image
};

// libcurl takes only one file of certificates, which is left for the user's.
CURLcode TrustHostCertificates(CURL* /*curl*/, void* tls, void* /*unused*/) {
  for (const char* bundle : kCertificateBundles) {
    if (access(bundle, R_OK) == 0 &&
        SSL_CTX_load_verify_file(static_cast<SSL_CTX*>(tls), bundle) == 1) {
      break;
    }
  }
  return CURLE_OK;
}

CURL* NewCurl() {
  UseBuiltInNameServices();
  static std::once_flag once;
  std::call_once(once, curl_global_init, CURL_GLOBAL_DEFAULT);
  CURL* const curl = curl_easy_init();
  if (curl == nullptr) throw std::bad_alloc();
  return curl;
}

}  // namespace

CurlHandle::CurlHandle(const std::string& url) : curl_(NewCurl()) {
  Set(CURLOPT_URL, url.c_str());
  Set(CURLOPT_USERAGENT, "cairn");
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_QUICK_EXIT, 1L);  // Does not wait for a stuck name lookup.
  Set(CURLOPT_ERRORBUFFER, error_);
  Set(CURLOPT_SSL_CTX_FUNCTION, TrustHostCertificates);
  const char* const trusted = getenv("SSL_CERT_FILE");
  if (trusted != nullptr && access(trusted, R_OK) == 0) {
    Set(CURLOPT_CAINFO, trusted);
  }
}

CurlHandle::~CurlHandle() {
  curl_easy_cleanup(curl_);
  curl_slist_free_all(headers_);
}

void CurlHandle::SetHeaders(const std::vector<std::string>& lines) {
  curl_slist_free_all(headers_);
  headers_ = nullptr;
  for (const std::string& line : lines) {
    headers_ = curl_slist_append(headers_, line.c_str());
  }
  Set(CURLOPT_HTTPHEADER, headers_);
}

std::string CurlHandle::Explain(CURLcode code) const {
  return *error_ != '\0' ? error_ : curl_easy_strerror(code);
}

}  // namespace cairn
