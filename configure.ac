AC_PREREQ([2.69])
AC_INIT([qplug], [0.3.0])
AC_CONFIG_SRCDIR([plugin/pack/pack.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static])
QP_WARNINGS([-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2])

AC_ARG_ENABLE([pack],
  [AS_HELP_STRING([--disable-pack], [build the command without the packer])],
  [], [enable_pack=yes])
AC_ARG_ENABLE([pictures],
  [AS_HELP_STRING([--disable-pictures], [build without the picture libraries])],
  [], [enable_pictures=yes])
AC_ARG_ENABLE([loader-only],
  [AS_HELP_STRING([--enable-loader-only], [build only libqplug and its trial helper, for a device])],
  [], [enable_loader_only=no])
AS_IF([test "$enable_loader_only" = yes], [enable_pack=no enable_pictures=no])
AC_ARG_VAR([QPLUG_MODELS], [folder that holds person_detect.tflite and other published models])
AS_CASE([$QPLUG_MODELS], [/* | ""], [], [QPLUG_MODELS=$PWD/$QPLUG_MODELS])

AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([LOADER], [libelf libffi jansson nettle])

AS_IF([test "$enable_loader_only" != yes], [
  AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
    [AC_MSG_ERROR([libcsv is missing; run ./bootstrap deps])])
  AC_CHECK_LIB([unistring], [u8_strmbtouc], [AC_SUBST([UNISTRING_LIBS], [-lunistring])],
    [AC_MSG_ERROR([libunistring is missing; run ./bootstrap deps])])
  PKG_CHECK_MODULES([DATA], [jansson nettle yaml-0.1])
  # These two are loaded when a file needs them, so only their headers are used here.
  AC_CHECK_HEADER([sndfile.h], [], [AC_MSG_ERROR([libsndfile is missing; run ./bootstrap deps])])
  AC_CHECK_HEADER([soxr.h], [], [AC_MSG_ERROR([libsoxr is missing; run ./bootstrap deps])])
  PKG_CHECK_MODULES([COMMAND], [jansson smartcols >= 2.35])
])
AS_IF([test "$enable_pack" = yes], [
  PKG_CHECK_MODULES([PACK], [jansson nettle minizip yaml-0.1])
  AC_DEFINE([QP_WITH_PACK], [1], [The command includes the packer.])
])
AS_IF([test "$enable_pictures" = yes], [
  PKG_CHECK_MODULES([PICTURES], [libjpeg spng libwebp libwebpdemux libexif nettle])
  # These are loaded when they are needed, so only their headers are used here.
  PKG_CHECK_MODULES([RARE_PICTURES], [libtiff-4 >= 4.5 libheif >= 1.13 fontconfig freetype2])
  AC_CHECK_HEADER([gif_lib.h], [], [AC_MSG_ERROR([giflib is missing; run ./bootstrap deps])])
  PICTURES_CFLAGS="$PICTURES_CFLAGS $RARE_PICTURES_CFLAGS"
  AC_DEFINE([QP_WITH_PICTURES], [1], [libqplug-data decodes picture files.])
])
PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])

AM_CONDITIONAL([WITH_COMMAND], [test "$enable_loader_only" != yes])
AM_CONDITIONAL([WITH_PACK], [test "$enable_pack" = yes])
AM_CONDITIONAL([WITH_PICTURES], [test "$enable_pictures" = yes])
AM_CONDITIONAL([WITH_PLUGINS], [test "$enable_pack" = yes && test "$cross_compiling" != yes])
AM_CONDITIONAL([WITH_PERSON_DETECT], [test -f "$QPLUG_MODELS/person_detect.tflite"])
AM_CONDITIONAL([WITH_CRITERION], [test "$have_criterion" = yes])
AM_CONDITIONAL([HOST_X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([HOST_AARCH64], [test "$host_cpu" = aarch64])

AC_CONFIG_FILES([Makefile qplug.pc:loader/qplug.pc.in qplug-data.pc:loader/qplug-data.pc.in])
AC_OUTPUT
