#include "userspace/runtimes/v8/heap.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <vector>

#include "cairn/runtime.h"

namespace cairn::v8 {
namespace {

// A string's type is made of these.
constexpr int kFirstOtherType = 0x80;
constexpr int kShapeMask = 7;
enum Shape { kInPlace = 0, kJoined = 1, kExternal = 2, kSlice = 3, kAlias = 5 };
constexpr int kIsOneByte = 8;
constexpr int kLacksAddress = 0x10;  // Of an external string.

uint32_t LengthOf(const Object& string) { return string.Word(8) >> 32; }

}  // namespace

int Heap::TypeOfMap(uint64_t pointer) const {
  if (pointer % 8 != 1) return -1;
  if (const auto known = maps_.find(pointer); known != maps_.end()) {
    return known->second;
  }
  // A map's own map is its own map in turn.
  uint64_t head[2];
  if (!memory_.Read(pointer - 1, head, sizeof(head)) ||
      memory_.Get(head[0] - 1) != head[0] || head[0] == 0) {
    return -1;
  }
  constexpr size_t kMostMaps = 4096;
  if (maps_.size() >= kMostMaps) maps_.clear();
  return maps_[pointer] = head[1] >> 32;
}

Object Heap::Read(uint64_t pointer) const {
  Object object;
  if (pointer % 2 == 0) return object;
  object.address = pointer & ~uint64_t{3};  // A weak pointer has both bits set.
  const std::string head = memory_.Bytes(object.address, sizeof(object.words));
  std::memcpy(object.words, head.data(), head.size());
  object.type = TypeOfMap(object.words[0]);
  return object;
}

uint64_t Heap::Word(const Object& object, uint64_t offset) const {
  return offset < sizeof(object.words) ? object.Word(offset)
                                       : memory_.Get(object.address + offset);
}

std::optional<std::string> Heap::Bytes(uint64_t pointer) const {
  constexpr uint32_t kLargest = 1 << 20;
  const Object array = Read(pointer);
  const uint32_t size = array.Integer(8);
  if ((array.type != layout_.types.byte_array &&
       array.type != layout_.types.trusted_byte_array) ||
      size > kLargest) {
    return std::nullopt;
  }
  if (size <= sizeof(array.words) - 16) {
    return std::string(reinterpret_cast<const char*>(&array.words[2]), size);
  }
  std::string bytes = memory_.Bytes(array.address + 16, size);
  if (bytes.size() != size) return std::nullopt;
  return bytes;
}

std::optional<Text> Heap::TextOf(Object string) const {
  const uint32_t length = LengthOf(string);
  uint64_t skipped = 0;
  for (int hops = 0; hops < 4; ++hops) {
    if (string.type < 0 || string.type >= kFirstOtherType ||
        skipped + length > LengthOf(string)) {
      break;
    }
    const uint32_t width = (string.type & kIsOneByte) != 0 ? 1 : 2;
    switch (string.type & kShapeMask) {
      case kInPlace:
        return Text{string.address + 16 + skipped * width, length, width};
      case kExternal:
        if ((string.type & kLacksAddress) != 0) return std::nullopt;
        return Text{string.Word(24) + skipped * width, length, width};
      case kSlice:
        skipped += static_cast<uint32_t>(string.Integer(24));
        [[fallthrough]];
      case kJoined:  // Once it is flat, its first piece is all of it.
      case kAlias:
        string = Read(string.Word(16));
        break;
      default:
        return std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Heap::String(const Object& string) const {
  // A name that V8 has inferred, such as a.b, or a path, may be in pieces.
  std::vector<Object> pieces = {string};
  std::u16string units;
  for (int left = 64; !pieces.empty() && units.size() <= CAIRN_LONGEST_NAME;) {
    const Object piece = pieces.back();
    pieces.pop_back();
    if (--left < 0 || piece.type < 0 || piece.type >= kFirstOtherType) {
      return std::nullopt;
    }
    if ((piece.type & kShapeMask) == kJoined) {
      pieces.push_back(Read(piece.Word(24)));
      pieces.push_back(Read(piece.Word(16)));
      continue;
    }
    const std::optional<Text> text = TextOf(piece);
    if (!text) return std::nullopt;
    const size_t size =
        text->width * std::min<size_t>(text->length, CAIRN_LONGEST_NAME + 1);
    const std::string bytes = memory_.Bytes(text->address, size);
    if (bytes.size() != size) return std::nullopt;
    for (size_t at = 0; at < size; at += text->width) {
      units.push_back(0);
      std::memcpy(&units.back(), &bytes[at], text->width);
    }
  }
  if (units.size() > CAIRN_LONGEST_NAME) {
    units.replace(CAIRN_LONGEST_NAME, units.size(), u"…");
  }
  // Half a character at the end would lead the conversion past it.
  if (!units.empty() && (units.back() & 0xfc00) == 0xd800) units.pop_back();
  std::string text;
  utf8::unchecked::utf16to8(units.begin(), units.end(),
                            std::back_inserter(text));
  return text;
}

}  // namespace cairn::v8
