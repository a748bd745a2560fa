# Cross-builds the libraries that Volley uses, as static libraries with pkg-config files.
#
# Their own build systems spend longer probing the compiler than compiling, and each has a portable
# default for all that it would probe. Run this in the folder that fetch-sources has filled:
#
#     make -f libraries.mk CC=... AR=... SYSTEM=windows|darwin PREFIX=FOLDER LIBRARY...
#
# A LIBRARY is its pkg-config name.

# ENet, as LÖVE's source holds it: not every mirror has the source of Debian's own package.
libenet_root = love/src/libraries/enet/libenet
libenet_version = $(shell sed -n 's/^.define ENET_VERSION_[A-Z]* \([0-9]*\)$$/\1/p' \
	$(libenet_root)/include/enet/enet.h | paste -sd.)
libenet_sources = $(wildcard $(libenet_root)/*.c)
libenet_headers = $(libenet_root)/include/enet
libenet_flags = -I$(libenet_root)/include -I$(PREFIX)/objects -DHAS_SOCKLEN_T -DHAS_FCNTL -DHAS_POLL \
	-DHAS_MSGHDR_FLAGS
libenet_libs_windows = -lws2_32 -lwinmm

libsodium_root = libsodium/src/libsodium
libsodium_version = $(call version_of,libsodium)
libsodium_sources = $(shell find $(libsodium_root) -name '*.c')
libsodium_headers = $(libsodium_root)/include/sodium.h $(libsodium_root)/include/sodium
libsodium_flags = -I$(libsodium_root)/include/sodium -I$(PREFIX)/include/sodium $(libsodium_cflags) \
	-DCONFIGURED -DNATIVE_LITTLE_ENDIAN -DHAVE_TI_MODE -DHAVE_ATOMIC_OPS -DHAVE_INLINE_ASM
libsodium_cflags = -DSODIUM_STATIC
libsodium_libs_windows = -ladvapi32

libcjson_version = $(call version_of,cjson)
libcjson_sources = cjson/cJSON.c
libcjson_headers = cjson/cJSON.h
libcjson_flags = -DENABLE_LOCALES $(libcjson_cflags)
libcjson_cflags = -DCJSON_HIDE_SYMBOLS

zlib_version = $(call version_of,zlib)
zlib_sources = $(wildcard zlib/*.c)
zlib_headers = zlib/zlib.h zlib/zconf.h
# Without `fdopen`, zlib takes macOS for Mac OS 9, and defines that function away.
zlib_flags = -DHAVE_UNISTD_H -Dfdopen=fdopen

expat_version = $(call version_of,expat)
expat_sources = $(addprefix expat/expat/lib/,xmlparse.c xmlrole.c xmltok.c)
expat_headers = expat/expat/lib/expat.h expat/expat/lib/expat_external.h
expat_flags = -I$(PREFIX)/objects -DBYTEORDER=1234 -DXML_DTD -DXML_NS -DXML_CONTEXT_BYTES=1024 \
	-DXML_GE=1 $(expat_cflags)
expat_cflags = -DXML_STATIC

spng_version = $(call version_of,libspng)
spng_sources = libspng/spng/spng.c
spng_headers = libspng/spng/spng.h
spng_flags = -Izlib $(spng_cflags)
spng_cflags = -DSPNG_STATIC
spng_libs_windows = -lzlib

sdl2_folders = . atomic audio audio/directsound audio/disk audio/dummy audio/wasapi audio/winmm \
	core/windows cpuinfo dynapi events file filesystem/windows haptic haptic/windows hidapi \
	joystick joystick/hidapi joystick/virtual joystick/windows libm loadso/windows locale \
	locale/windows misc misc/windows power power/windows render render/direct3d \
	render/direct3d11 render/direct3d12 render/opengl render/opengles2 render/software sensor \
	sensor/dummy sensor/windows stdlib thread thread/windows timer timer/windows video \
	video/dummy video/windows video/yuv2rgb
sdl2_version = $(call version_of,libsdl2)
sdl2_sources = $(wildcard $(sdl2_folders:%=libsdl2/src/%/*.c)) \
	libsdl2/src/thread/generic/SDL_syscond.c
sdl2_headers = $(wildcard libsdl2/include/*.h)
# mingw-w64 claims the SDK of Windows 10, and lacks a header of it that SDL would then use.
sdl2_flags = -Ilibsdl2/include -idirafter libsdl2/src/video/khronos -DHAVE_LIBC -DDECLSPEC= -O1 \
	-D_INC_WINSDKVER -D_WIN32_MAXVER=0x0603
sdl2_cflags = -DSDL_MAIN_HANDLED
sdl2_libs_windows = -luser32 -lgdi32 -lwinmm -limm32 -lole32 -loleaut32 -lshell32 -lsetupapi \
	-lversion -luuid -ldinput8

# The upstream part of a Debian version: "1:1.2.13.dfsg-1" gives "1.2.13".
version_of = $(shell head -n 1 $(1)/debian/changelog | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1)

.DELETE_ON_ERROR:

define library
.PHONY: $(1)
$(1): $(PREFIX)/lib/pkgconfig/$(1).pc
$(1)_objects = $$($(1)_sources:%.c=$(PREFIX)/objects/%.o)
$$($(1)_objects): FLAGS = $$($(1)_flags)

$(PREFIX)/lib/pkgconfig/$(1).pc: $$($(1)_objects)
	mkdir -p $(PREFIX)/lib/pkgconfig $(PREFIX)/include
	$(AR) rcs $(PREFIX)/lib/lib$(1).a $$^
	cp -r $$($(1)_headers) $(PREFIX)/include
	printf '%s\n' 'Name: $(1)' 'Description: $(1)' 'Version: $$($(1)_version)' \
		'Cflags: -isystem $$$${pcfiledir}/../../include $$($(1)_cflags)' \
		'Libs: -L$$$${pcfiledir}/.. -l$(1) $$($(1)_libs_$(SYSTEM))' >$$@
endef
$(foreach name,$(MAKECMDGOALS),$(eval $(call library,$(name))))

$(PREFIX)/objects/%.o: %.c $(MAKEFILE_LIST) | $(PREFIX)/objects/expat_config.h
	mkdir -p $(@D)
	$(CC) -O2 -w -fvisibility=hidden -ffunction-sections $(FLAGS) -c $< -o $@

# The headers that their builds would provide. The flags above say all that the empty ones would.
$(PREFIX)/objects/expat_config.h:
	mkdir -p $(@D)/common $(PREFIX)/include/sodium
	cp libsodium/builds/msvc/version.h $(PREFIX)/include/sodium
	touch $@ $(@D)/common/config.h
