#ifndef CAIRN_USERSPACE_NET_CURL_HANDLE_H_
#define CAIRN_USERSPACE_NET_CURL_HANDLE_H_

#include <curl/curl.h>

#include <string>
#include <vector>

namespace cairn {

// One libcurl handle, with what all of cairn's requests have in common. It
// trusts the host's certificates, wherever its distribution keeps them, and
// those in SSL_CERT_FILE or, in its place, CURLOPT_CAINFO. For one thread at a
// time.
class CurlHandle {
 public:
  explicit CurlHandle(const std::string& url);
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;
  ~CurlHandle();

  CURL* get() const { return curl_; }

  template <typename T>
  void Set(CURLoption option, T value) {
    curl_easy_setopt(curl_, option, value);
  }
  template <typename T>
  T Get(CURLINFO what) const {
    T value{};
    curl_easy_getinfo(curl_, what, &value);
    return value;
  }

  // Each is "Name: value". They replace those of an earlier call.
  void SetHeaders(const std::vector<std::string>& lines);

  // Why the last transfer ended with `code`.
  std::string Explain(CURLcode code) const;

 private:
  CURL* curl_;
  curl_slist* headers_ = nullptr;
  char error_[CURL_ERROR_SIZE] = {};
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_NET_CURL_HANDLE_H_
