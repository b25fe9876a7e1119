#include "access/request.hpp"
