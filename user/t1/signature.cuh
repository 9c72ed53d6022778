// Has the compiler work out a kernel's parameter types, also where `extern "C"` keeps them out of
// its name. Each becomes a number in the template arguments of `tilewright_signature`, and so in
// that variable's mangled name. The names here are long, because a user's macros act on them too.
#pragma once

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

// Bits 0 to 7 of a code are the kind of number, and bits 8 to 15 its size. Bit 16 says that the
// parameter is a pointer, bit 17 that it points at const, bits 18 to 33 are its own size,
// and the rest is the size of what it points at.
template <class TilewrightT>
constexpr long long tilewright_number = 'V';

#define TILEWRIGHT_NUMBER(type, kind, bytes) \
  template <>                                \
  constexpr long long tilewright_number<type> = kind | (bytes) << 8;
#define TILEWRIGHT_INTEGERS(type)                   \
  TILEWRIGHT_NUMBER(signed type, 'i', sizeof(type)) \
  TILEWRIGHT_NUMBER(unsigned type, 'u', sizeof(type))
#define TILEWRIGHT_REALS(type)                  \
  TILEWRIGHT_NUMBER(type, 'f', sizeof(type))    \
  TILEWRIGHT_NUMBER(type##2, 'f', sizeof(type)) \
  TILEWRIGHT_NUMBER(type##3, 'f', sizeof(type)) \
  TILEWRIGHT_NUMBER(type##4, 'f', sizeof(type))

// Vectors of integers are left out, since kernels move data of any type as int4.
TILEWRIGHT_NUMBER(bool, 'u', 1)
TILEWRIGHT_NUMBER(char, 'i', 1)
TILEWRIGHT_INTEGERS(char)
TILEWRIGHT_INTEGERS(short)
TILEWRIGHT_INTEGERS(int)
TILEWRIGHT_INTEGERS(long)
TILEWRIGHT_INTEGERS(long long)
TILEWRIGHT_REALS(float)
TILEWRIGHT_REALS(double)
TILEWRIGHT_NUMBER(__half, 'f', 2)
TILEWRIGHT_NUMBER(__half2, 'f', 2)
TILEWRIGHT_NUMBER(__nv_bfloat16, 'B', 2)
TILEWRIGHT_NUMBER(__nv_bfloat162, 'B', 2)
TILEWRIGHT_NUMBER(__nv_fp8_e4m3, 'E', 1)
TILEWRIGHT_NUMBER(__nv_fp8_e5m2, 'F', 1)

template <class TilewrightT>
constexpr long long tilewright_number<volatile TilewrightT> = tilewright_number<TilewrightT>;

// It is 0 for an incomplete type.
template <class TilewrightT, class = void>
constexpr long long tilewright_size = 0;
template <class TilewrightT>
constexpr long long tilewright_size<TilewrightT, decltype(void(sizeof(TilewrightT[1])))> =
    sizeof(TilewrightT) % (1 << 28);

template <class TilewrightT>
constexpr long long tilewright_code = (__is_enum(TilewrightT) ? 'i' | sizeof(TilewrightT) << 8
                                                              : tilewright_number<TilewrightT>) |
                                      sizeof(TilewrightT) << 18;
template <class TilewrightT>
constexpr long long tilewright_code<TilewrightT*> =
    tilewright_number<TilewrightT> | 1 << 16 | sizeof(void*) << 18 |
    tilewright_size<TilewrightT> << 34;
template <class TilewrightT>
constexpr long long tilewright_code<const TilewrightT*> = tilewright_code<TilewrightT*> | 1 << 17;
template <class TilewrightT>
constexpr long long tilewright_code<TilewrightT&> = tilewright_code<TilewrightT*>;

template <long long...>
struct TilewrightCodes {};

template <class... TilewrightT>
__device__ TilewrightCodes<tilewright_code<TilewrightT>...> tilewright_codes_of(
    void (*)(TilewrightT...));

template <class TilewrightT>
__device__ char tilewright_signature;
