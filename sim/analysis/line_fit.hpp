#pragma once

namespace echofield::sim {

/// A straight line by least squares, through points given one by one.
class LineFit {
 public:
  void add(double x, double y) {
    n_ += 1;
    x_ += x;
    y_ += y;
    xx_ += x * x;
    xy_ += x * y;
    yy_ += y * y;
  }

  /// NaN with fewer than two points.
  double slope() const { return (n_ * xy_ - x_ * y_) / (n_ * xx_ - x_ * x_); }
  double at(double x) const { return y_ / n_ + slope() * (x - x_ / n_); }
  double reaches(double y) const { return x_ / n_ + (y - y_ / n_) / slope(); }
  /// The squared correlation coefficient.
  double straightness() const { return slope() * (n_ * xy_ - x_ * y_) / (n_ * yy_ - y_ * y_); }

 private:
  double n_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

}  // namespace echofield::sim
