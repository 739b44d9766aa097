# Finding libraries, so that one that is missing fails with the line that installs it.

execute_process(COMMAND bash "${PROJECT_SOURCE_DIR}/containers/install-packages.sh" --list build
                OUTPUT_VARIABLE echofield_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
set(echofield_install_line "sudo apt-get install ${echofield_packages} pybind11-dev python3-dev")

function(echofield_require variable what)
  if(NOT ${variable})
    message(FATAL_ERROR "${what} is missing. On Debian 12, this installs all that echofield needs:\n ${echofield_install_line}")
  endif()
endfunction()

# Takes the arguments of find_package.
macro(echofield_find name)
  find_package(${name} ${ARGN})
  echofield_require(${name}_FOUND ${name})
endmacro()

# Makes the target PkgConfig::NAME.
macro(echofield_find_module name)
  pkg_check_modules(${name} IMPORTED_TARGET GLOBAL ${name})
  echofield_require(${name}_FOUND ${name})
endmacro()
