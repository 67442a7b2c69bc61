// A ray tracer that draws a row of spheres as text. It needs no library, so its recording needs no system file.

namespace tracer {

struct Vector {
  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
  [[nodiscard]] Vector normalized() const { return *this * (1 / __builtin_sqrtf(dot(*this))); }

  float x, y, z;
};

struct Ray {
  Vector origin;
  Vector direction;
};

constexpr float kFar = 1e9F;
constexpr int kSpheres = 12;
constexpr int kWidth = 72;
constexpr int kHeight = 24;

struct Sphere {
  [[nodiscard]] float distance_along(const Ray& ray) const {
    const Vector offset = center - ray.origin;
    const float middle = offset.dot(ray.direction);
    const float depth = radius * radius - offset.dot(offset) + middle * middle;
    return depth < 0 || middle < 0.01F ? kFar : middle - __builtin_sqrtf(depth);
  }

  Vector center;
  float radius;
};

Sphere spheres[kSpheres];
float picture[kHeight][kWidth];

[[gnu::noinline]] const Sphere* nearest_hit(const Ray& ray, float& distance) {
  const Sphere* nearest = nullptr;
  distance = kFar;
  for (const Sphere& sphere : spheres) {
    if (const float found = sphere.distance_along(ray); found < distance) {
      distance = found;
      nearest = &sphere;
    }
  }
  return nearest;
}

[[gnu::noinline]] float direct_light(Vector point, Vector normal) {
  const Vector to_light = (Vector{-9, 9, -4} - point).normalized();
  float distance = 0;
  return nearest_hit({point, to_light}, distance) == nullptr && normal.dot(to_light) > 0 ? normal.dot(to_light) : 0;
}

[[gnu::noinline]] float trace(const Ray& ray, int bounces) {
  float distance = 0;
  const Sphere* sphere = nearest_hit(ray, distance);
  if (sphere == nullptr) return 0;
  const Vector point = ray.origin + ray.direction * distance;
  const Vector normal = (point - sphere->center).normalized();
  const Ray reflected{point, ray.direction - normal * (2 * normal.dot(ray.direction))};
  return 0.7F * direct_light(point, normal) + (bounces > 0 ? 0.3F * trace(reflected, bounces - 1) : 0);
}

[[gnu::noinline]] void render() {
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const Vector towards{static_cast<float>(x) / kWidth - 0.5F, 0.3F - 0.6F * static_cast<float>(y) / kHeight, 1};
      picture[y][x] = trace({{0, 0, -6}, towards.normalized()}, 4);
    }
  }
}

template <int Count>
void insertion_sort(float (&values)[Count]) {
  for (int next = 1; next < Count; ++next) {
    const float value = values[next];
    int at = next;
    for (; at > 0 && values[at - 1] > value; --at) values[at] = values[at - 1];
    values[at] = value;
  }
}

[[gnu::noinline]] void remove_noise() {
  for (int y = 1; y + 1 < kHeight; ++y) {
    for (int x = 1; x + 1 < kWidth; ++x) {
      float around[9];
      for (int index = 0; index < 9; ++index) around[index] = picture[y + index / 3 - 1][x + index % 3 - 1];
      insertion_sort(around);
      picture[y][x] = around[4];
    }
  }
}

[[gnu::noinline]] void draw_frame(int frame) {
  for (int index = 0; index < kSpheres; ++index) {
    const auto step = static_cast<float>(index);
    spheres[index] = {
        {step * 0.6F - 3.3F, static_cast<float>((index * 7 + frame) % 5) - 2, static_cast<float>(index % 3)}, 0.9F};
  }
  render();
  remove_noise();
}

}  // namespace tracer

// With no C library, the kernel starts the program here.
extern "C" [[gnu::force_align_arg_pointer, noreturn]] void _start() {
  asm(".cfi_undefined rip");
  for (int frame = 0; frame < 6000; ++frame) tracer::draw_frame(frame);
  asm volatile("syscall" : : "a"(60), "D"(0));
  __builtin_unreachable();
}
